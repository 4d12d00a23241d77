#include "gateway/proxied.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <utlist.h>

#include "base/clock.h"
#include "gateway/answer.h"
#include "gateway/intake.h"
#include "gateway/protocol.h"

static void on_progress(void *context);

struct proxied_request *proxied_new(struct worker *worker, struct MHD_Connection *connection, const char *target) {
    struct proxied_request *proxied = allocate(struct proxied_request);

    proxied->worker = worker;
    proxied->connection = connection;
    proxied->target = text_copy(target);
    proxied->upstream = (struct upstream){.transport = worker->transport,
                                          .request = &proxied->request,
                                          .reply = &proxied->reply,
                                          .progress = on_progress,
                                          .context = proxied};
    return proxied;
}

static void prepare_reply(struct proxied_request *proxied, const struct route_terms *route) {
    struct worker *worker = proxied->worker;

    if (route->secrets != SECRETS_KEEP)
        issued_watch_start(&proxied->reply.watch, &worker->secrets.issued, &worker->routes, route);
    if (proxied->request.lease.vault && !vault_is_empty(&worker->secrets.sent))
        proxied->reply.restorer = restorer_new(&worker->secrets.sent, &worker->held_bytes);
}

/* A request is searched only now, so that no more than a few descriptions exist at a time. */
static void ask_next(struct worker *worker) {
    while (worker->queued && worker->question_count < MAX_QUESTIONS && !worker->is_ending) {
        struct proxied_request *proxied = worker->queued;
        struct request *request = &proxied->request;
        const struct route_terms *route = routes_find(&worker->routes, request->target.route);

        DL_DELETE(worker->queued, proxied);
        proxied->id = worker_new_id(worker);
        proxied->stage = STAGE_ASKED;
        proxied->has_route &= route != NULL;
        HASH_ADD(hh, worker->asked, id, sizeof(proxied->id), proxied);
        worker->question_count++;

        scoped_json *question = channel_message("request", proxied->id);
        json_set_number(question, "listener", worker->given.listener);
        request_finish(request, route, &worker->secrets, question);
        if (request->fault)
            intake_release(proxied);
        else if (route)
            prepare_reply(proxied, route);
        channel_send(worker->daemon, question, -1);
    }
}

static void report_result(struct proxied_request *proxied) {
    const struct reply *reply = &proxied->reply;
    const char *error = proxied->error ?: reply->fault ? ERROR_UPSTREAM : NULL;

    if (!take_value(proxied->owes_result, false))
        return;

    scoped_json *result = channel_message("result", proxied->id);
    if (reply->has_head)
        json_set_number(result, "status", reply->status);
    json_set_number(result, "received", reply->received);
    json_set_number(result, "micros", proxied->started ? (clock_boot() - proxied->started) / MICROSECOND : 0);
    if (error || (!proxied->is_delivered && !proxied->own_error)) {
        json_set_text(result, "error", error ?: ERROR_CLIENT_LEFT);
        json_set_text(result, "message",
                      json_text(json_part(proxied->own_error, "error"), "message")
                          ?: reply->fault ?: "the reply did not reach the agent whole");
    }
    if (reply->scrubber.found)
        json_set_flag(result, "scrubbed", true);
    channel_send(proxied->worker->daemon, result, -1);
}

void proxied_free(struct proxied_request *proxied) {
    struct worker *worker = proxied->worker;

    report_result(proxied);
    if (proxied->stage == STAGE_QUEUED)
        DL_DELETE(worker->queued, proxied);
    if (proxied->id)
        HASH_DELETE(hh, worker->asked, proxied);
    worker->question_count -= proxied->stage == STAGE_ASKED;
    upstream_stop(&proxied->upstream);
    intake_release(proxied);
    request_release(&proxied->request);
    reply_release(&proxied->reply);
    json_object_put(proxied->own_error);
    free(proxied->target);
    free(proxied);
}

static void make_ready(struct proxied_request *proxied) {
    proxied->stage = STAGE_READY;
    proxied_wake(proxied);
}

/* Nothing more is forwarded. A reply that has begun ends in a reset, so that no client takes it for whole. */
static void stop(struct proxied_request *proxied, const char *error) {
    proxied->error = proxied->error ?: error;
    upstream_stop(&proxied->upstream);
    intake_release(proxied);
    if (proxied->stage != STAGE_REPLYING) {
        make_ready(proxied);
    } else if (!proxied->own_status) {
        /* The library may be waiting for a client that does not read. This also drops what the socket still holds. */
        (void)!connect(connection_fd(proxied->connection), &(struct sockaddr){.sa_family = AF_UNSPEC},
                       sizeof(struct sockaddr));
        proxied_wake(proxied);
    }
}

static void fail(struct proxied_request *proxied, const char *why) {
    cleanup(freep) char *message = format("The upstream of route %s failed: %s.", proxied->request.target.route, why);

    proxied->error = ERROR_UPSTREAM;
    answer_with_error(proxied, MHD_HTTP_BAD_GATEWAY, ERROR_UPSTREAM, message, NULL);
    make_ready(proxied);
}

static void report_answer(struct proxied_request *proxied) {
    scoped_json *report = channel_message("answered", proxied->id);

    if (proxied->error)
        json_set_text(report, "error", proxied->error);
    else
        json_set_number(report, "status", proxied->reply.status);
    proxied->stage = STAGE_REPORTED;
    channel_send(proxied->worker->daemon, report, -1);
}

static void on_progress(void *context) {
    struct proxied_request *proxied = context;
    const struct reply *reply = &proxied->reply;
    const char *refusal = proxied->upstream.refusal;

    if (proxied->upstream.sent == proxied->request.size || reply->has_ended)
        intake_release(proxied);
    if (proxied->stage == STAGE_REPLYING)
        proxied_wake(proxied);
    if (proxied->stage != STAGE_FORWARDED)
        return;
    if (!reply->has_head && refusal) {
        proxied->error = refusal;
        answer_with_error(proxied, MHD_HTTP_FORBIDDEN, refusal,
                          text_equal(refusal, ERROR_SIMULATED)
                              ? "The environment is simulated, and the route's upstream has a public address."
                              : "The name of the route's upstream leads to a loopback, link-local or metadata address.",
                          NULL);
        report_answer(proxied);
    } else if (!reply->has_head) {
        fail(proxied, reply->fault);
    } else if (reply->status == MHD_HTTP_UNAUTHORIZED || reply->status == MHD_HTTP_FORBIDDEN) {
        report_answer(proxied);
    } else {
        make_ready(proxied);
    }
}

static bool write_all(int fd, const struct buffer *text) {
    return text->size == 0 || write(fd, text->bytes, text->size) == (ssize_t)text->size;
}

static void show(struct proxied_request *proxied) {
    cleanup(closep) int fd = memfd_create("held-request", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    cleanup(buffer_release) struct buffer head = {0};
    scoped_json *held = channel_message("held", proxied->id);

    proxied->stage = STAGE_HELD;
    buffer_printf(&head, "%s ", proxied->request.method);
    uri_encode(&proxied->request.target, &head);
    buffer_add_text(&head, "\r\n");
    request_write_head(&proxied->request, &head);
    if (fd >= 0 && write_all(fd, &head) && write_all(fd, &proxied->request.body) && lseek(fd, 0, SEEK_SET) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0)
        channel_send(proxied->worker->daemon, held, fd);
    else
        fail(proxied, "the request could not be kept for approval");
}

static void take_verdict(struct proxied_request *proxied, const char *type, json_object *order) {
    bool was_held = proxied->stage == STAGE_HELD;

    proxied->owes_result = true;
    if (proxied->has_left) {
        stop(proxied, ERROR_CLIENT_LEFT);
    } else if (proxied->request.fault || !proxied->has_route) {
        fail(proxied, "the route changed while the request was read");
    } else if (text_equal(type, "hold")) {
        show(proxied);
    } else {
        proxied->stage = STAGE_FORWARDED;
        proxied->started = clock_boot();
        upstream_start(&proxied->upstream, order, was_held);
    }
}

static void refuse(struct proxied_request *proxied, json_object *order, const char *error) {
    if (proxied->stage != STAGE_REPLYING)
        answer_with_error(proxied, MHD_HTTP_FORBIDDEN, json_text(order, "reason") ?: "refused",
                          json_text(order, "message") ?: "The request is refused.", json_text(order, "allowedAt"));
    stop(proxied, error);
}

void proxied_obey(struct worker *worker, json_object *order) {
    const char *type = json_text(order, "type");
    int64_t id = json_number(order, "id");
    struct proxied_request *proxied;

    HASH_FIND(hh, worker->asked, &id, sizeof(id), proxied);
    if (!proxied)
        return;

    bool was_asked = proxied->stage == STAGE_ASKED, is_undecided = was_asked || proxied->stage == STAGE_HELD;
    if (text_equal(type, "cut"))
        refuse(proxied, order, ERROR_CUT);
    else if (text_equal(type, "deny") && is_undecided)
        refuse(proxied, order, NULL);
    else if ((text_equal(type, "allow") && is_undecided) || (text_equal(type, "hold") && was_asked))
        take_verdict(proxied, type, order);
    else if (text_equal(type, "proceed") && proxied->stage == STAGE_REPORTED)
        make_ready(proxied);
    worker->question_count -= was_asked && proxied->stage != STAGE_ASKED;
    ask_next(worker);
}

/* Once the upstream is done, libmicrohttpd finds out by itself whether the client took it all. */
void proxied_abandon(struct proxied_request *proxied) {
    proxied->has_left = true;
    if (proxied->stage > STAGE_ASKED && (proxied->stage != STAGE_REPLYING || !proxied->reply.has_ended))
        stop(proxied, proxied->own_error ? NULL : ERROR_CLIENT_LEFT);
}

bool proxied_advance(struct proxied_request *proxied, const char *method, const char *upload, size_t upload_size) {
    if (proxied->stage == STAGE_HEAD) {
        proxied->stage = STAGE_BODY;
        if (intake_head(proxied, method))
            return true;
    }
    if (proxied->stage == STAGE_BODY && upload_size)
        return intake_body(proxied, upload, upload_size);
    if (proxied->stage == STAGE_BODY) {
        proxied->stage = STAGE_QUEUED;
        DL_APPEND(proxied->worker->queued, proxied);
        ask_next(proxied->worker);
    }
    if (proxied->stage < STAGE_READY) {
        proxied_sleep(proxied);
        return true;
    }
    proxied->stage = STAGE_REPLYING;
    return (proxied->own_error || !proxied->error) && answer_send(proxied);
}
