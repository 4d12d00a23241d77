#include "gateway/passage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "gateway/answer.h"
#include "gateway/intake.h"
#include "gateway/protocol.h"

static void on_progress(void *context);

struct passage *passage_new(struct worker *worker, struct MHD_Connection *connection, const char *target) {
    struct passage *passage = allocate(struct passage);

    passage->worker = worker;
    passage->connection = connection;
    passage->target = text_copy(target);
    passage->upstream = (struct upstream){.transport = worker->transport,
                                          .request = &passage->request,
                                          .reply = &passage->reply,
                                          .progress = on_progress,
                                          .context = passage};
    return passage;
}

static void prepare_reply(struct passage *passage, const struct route_terms *route) {
    struct worker *worker = passage->worker;

    if (route->secrets != SECRETS_KEEP)
        issued_watch_start(&passage->reply.watch, &worker->secrets.issued, &worker->routes, route);
    if (passage->request.lease.vault && !vault_is_empty(&worker->secrets.sent))
        passage->reply.restorer = restorer_new(&worker->secrets.sent, &worker->held_bytes);
}

/* A request is searched only now, so that no more than a few descriptions exist at a time. */
static void ask_next(struct worker *worker) {
    while (worker->queued && worker->question_count < MAX_QUESTIONS && !worker->is_ending) {
        struct passage *passage = worker->queued;
        struct request *request = &passage->request;
        const struct route_terms *route = routes_find(&worker->routes, request->target.route);

        DL_DELETE(worker->queued, passage);
        passage->id = worker_new_id(worker);
        passage->stage = STAGE_ASKED;
        passage->has_route &= route != NULL;
        HASH_ADD(hh, worker->asked, id, sizeof(passage->id), passage);
        worker->question_count++;

        scoped_json *question = channel_message("request", passage->id);
        json_set_number(question, "listener", worker->given.listener);
        request_finish(request, route, &worker->secrets, question);
        if (request->fault)
            intake_release(passage);
        else if (route)
            prepare_reply(passage, route);
        channel_send(worker->daemon, question, -1);
    }
}

static void report_result(struct passage *passage) {
    const struct reply *reply = &passage->reply;
    const char *error = passage->error ?: reply->fault ? ERROR_UPSTREAM : NULL;

    if (!take_value(passage->owes_result, false))
        return;

    scoped_json *result = channel_message("result", passage->id);
    if (reply->has_head)
        json_set_number(result, "status", reply->status);
    json_set_number(result, "received", reply->received);
    json_set_number(result, "micros", passage->started ? (clock_boot() - passage->started) / MICROSECOND : 0);
    if (error || (!passage->is_delivered && !passage->own_error)) {
        json_set_text(result, "error", error ?: ERROR_CLIENT_LEFT);
        json_set_text(result, "message",
                      json_text(json_field(passage->own_error, "error", json_type_object), "message")
                          ?: reply->fault ?: "the reply did not reach the agent whole");
    }
    if (reply->scrubber.found)
        json_set_flag(result, "scrubbed", true);
    channel_send(passage->worker->daemon, result, -1);
}

void passage_free(struct passage *passage) {
    struct worker *worker = passage->worker;

    report_result(passage);
    if (passage->stage == STAGE_QUEUED)
        DL_DELETE(worker->queued, passage);
    if (passage->id)
        HASH_DELETE(hh, worker->asked, passage);
    worker->question_count -= passage->stage == STAGE_ASKED;
    upstream_stop(&passage->upstream);
    intake_release(passage);
    request_release(&passage->request);
    reply_release(&passage->reply);
    json_object_put(passage->own_error);
    free(passage->target);
    free(passage);
}

static void make_ready(struct passage *passage) {
    passage->stage = STAGE_READY;
    passage_wake(passage);
}

/* Nothing more is forwarded. A reply that has begun ends in a reset, so that no client takes it for whole. */
static void stop(struct passage *passage, const char *error) {
    passage->error = passage->error ?: error;
    upstream_stop(&passage->upstream);
    intake_release(passage);
    if (passage->stage != STAGE_REPLYING) {
        make_ready(passage);
    } else if (!passage->own_status) {
        /* The library may be waiting for a client that does not read. This also drops what the socket still holds. */
        (void)!connect(connection_fd(passage->connection), &(struct sockaddr){.sa_family = AF_UNSPEC},
                       sizeof(struct sockaddr));
        passage_wake(passage);
    }
}

static void fail(struct passage *passage, const char *why) {
    cleanup(freep) char *message = format("The upstream of route %s failed: %s.", passage->request.target.route, why);

    passage->error = ERROR_UPSTREAM;
    answer_with_error(passage, MHD_HTTP_BAD_GATEWAY, ERROR_UPSTREAM, message, NULL);
    make_ready(passage);
}

static void report_answer(struct passage *passage) {
    scoped_json *report = channel_message("answered", passage->id);

    if (passage->error)
        json_set_text(report, "error", passage->error);
    else
        json_set_number(report, "status", passage->reply.status);
    passage->stage = STAGE_REPORTED;
    channel_send(passage->worker->daemon, report, -1);
}

static void on_progress(void *context) {
    struct passage *passage = context;
    const struct reply *reply = &passage->reply;
    const char *refusal = passage->upstream.refusal;

    if (passage->upstream.sent == passage->request.size || reply->has_ended)
        intake_release(passage);
    if (passage->stage == STAGE_REPLYING)
        passage_wake(passage);
    if (passage->stage != STAGE_FORWARDED)
        return;
    if (!reply->has_head && refusal) {
        passage->error = refusal;
        answer_with_error(passage, MHD_HTTP_FORBIDDEN, refusal,
                          text_equal(refusal, ERROR_SIMULATED)
                              ? "The environment is simulated, and the route's upstream has a public address."
                              : "The name of the route's upstream leads to a loopback, link-local or metadata address.",
                          NULL);
        report_answer(passage);
    } else if (!reply->has_head) {
        fail(passage, reply->fault);
    } else if (reply->status == MHD_HTTP_UNAUTHORIZED || reply->status == MHD_HTTP_FORBIDDEN) {
        report_answer(passage);
    } else {
        make_ready(passage);
    }
}

static bool write_all(int fd, const struct buffer *text) {
    return text->size == 0 || write(fd, text->bytes, text->size) == (ssize_t)text->size;
}

static void show(struct passage *passage) {
    cleanup(closep) int fd = memfd_create("held-request", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    cleanup(buffer_release) struct buffer head = {0};
    scoped_json *held = channel_message("held", passage->id);

    passage->stage = STAGE_HELD;
    buffer_add_text(&head, passage->request.method);
    buffer_add_text(&head, " ");
    uri_encode(&passage->request.target, &head);
    buffer_add_text(&head, "\r\n");
    request_write_head(&passage->request, &head);
    if (fd >= 0 && write_all(fd, &head) && write_all(fd, &passage->request.body) && lseek(fd, 0, SEEK_SET) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0)
        channel_send(passage->worker->daemon, held, fd);
    else
        fail(passage, "the request could not be kept for approval");
}

static void take_verdict(struct passage *passage, const char *type, json_object *order) {
    bool was_held = passage->stage == STAGE_HELD;

    passage->owes_result = true;
    if (passage->has_left) {
        stop(passage, ERROR_CLIENT_LEFT);
    } else if (passage->request.fault || !passage->has_route) {
        fail(passage, "the route changed while the request was read");
    } else if (text_equal(type, "hold")) {
        show(passage);
    } else {
        passage->stage = STAGE_FORWARDED;
        passage->started = clock_boot();
        upstream_start(&passage->upstream, order, was_held);
    }
}

static void refuse(struct passage *passage, json_object *order, const char *error) {
    if (passage->stage != STAGE_REPLYING)
        answer_with_error(passage, MHD_HTTP_FORBIDDEN, json_text(order, "reason") ?: "refused",
                          json_text(order, "message") ?: "The request is refused.", json_text(order, "allowedAt"));
    stop(passage, error);
}

void passage_obey(struct worker *worker, json_object *order) {
    const char *type = json_text(order, "type");
    int64_t id = json_number(order, "id");
    struct passage *passage;

    HASH_FIND(hh, worker->asked, &id, sizeof(id), passage);
    if (!passage)
        return;

    bool was_asked = passage->stage == STAGE_ASKED, is_undecided = was_asked || passage->stage == STAGE_HELD;
    if (text_equal(type, "cut"))
        refuse(passage, order, ERROR_CUT);
    else if (text_equal(type, "deny") && is_undecided)
        refuse(passage, order, NULL);
    else if ((text_equal(type, "allow") && is_undecided) || (text_equal(type, "hold") && was_asked))
        take_verdict(passage, type, order);
    else if (text_equal(type, "proceed") && passage->stage == STAGE_REPORTED)
        make_ready(passage);
    worker->question_count -= was_asked && passage->stage != STAGE_ASKED;
    ask_next(worker);
}

/* Once the upstream is done, libmicrohttpd finds out by itself whether the client took it all. */
void passage_abandon(struct passage *passage) {
    passage->has_left = true;
    if (passage->stage > STAGE_ASKED && (passage->stage != STAGE_REPLYING || !passage->reply.has_ended))
        stop(passage, passage->own_error ? NULL : ERROR_CLIENT_LEFT);
}

bool passage_advance(struct passage *passage, const char *method, const char *upload, size_t upload_size) {
    if (passage->stage == STAGE_HEAD) {
        passage->stage = STAGE_BODY;
        if (intake_head(passage, method))
            return true;
    }
    if (passage->stage == STAGE_BODY && upload_size)
        return intake_body(passage, upload, upload_size);
    if (passage->stage == STAGE_BODY) {
        passage->stage = STAGE_QUEUED;
        DL_APPEND(passage->worker->queued, passage);
        ask_next(passage->worker);
    }
    if (passage->stage < STAGE_READY) {
        passage_sleep(passage);
        return true;
    }
    passage->stage = STAGE_REPLYING;
    return (passage->own_error || !passage->error) && answer_send(passage);
}
