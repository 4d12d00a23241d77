/* The queue: requests start in order, a few at a time and at a bounded rate. One that waits out a 429 keeps its place
 * among the running, so a server that is too busy slows the whole node down. */

#include "kube/api/client.h"

#include <sys/param.h>
#include <utlist.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/timer.h"
#include "kube/api/exchange.h"
#include "kube/api/resources.h"

#define DEFAULT_PATIENCE (30 * SECOND)
#define INTERVAL (SECOND / KUBE_REQUESTS_PER_SECOND)

struct group {
    struct kube_request *first;
    size_t count;
};

struct kube_request {
    struct kube_client *client;
    struct kube_exchange *exchange;
    char *title;
    kube_reply_fn *done;
    void *context;
    struct group *group;
    struct kube_request *prev, *next;
};

struct kube_client {
    struct kube_link link;
    struct group waiting, running, others; /* the last are streams, and requests that were refused */
    sd_event_source *timer;
    uint64_t booked_until; /* each request adds INTERVAL; a burst may run this far ahead of the clock */
};

static void join(struct kube_request *request, struct group *group) {
    request->group = group;
    DL_APPEND(group->first, request);
    group->count++;
}

static void leave(struct kube_request *request, struct group *group) {
    DL_DELETE(group->first, request);
    group->count--;
}

static int start_waiting(sd_event_source *, uint64_t, void *context) {
    struct kube_client *client = context;
    uint64_t now = clock_boot();

    client->booked_until = MAX(client->booked_until, now);
    while (client->waiting.first && client->running.count < KUBE_MAX_RUNNING) {
        struct kube_request *request = client->waiting.first;

        if (client->booked_until - now >= KUBE_BURST * INTERVAL) {
            timer_arm(client->timer, INTERVAL);
            break;
        }
        client->booked_until += INTERVAL;
        leave(request, &client->waiting);
        join(request, &client->running);
        kube_exchange_start(request->exchange);
    }
    return 0;
}

struct kube_request *kube_cancel(struct kube_request *request) {
    if (!request)
        return NULL;
    timer_arm(request->client->timer, 0);
    leave(request, request->group);
    kube_exchange_free(request->exchange);
    free(request->title);
    free(request);
    return NULL;
}

static void on_done(void *context, const struct kube_reply *reply) {
    struct kube_request *request = context, copy = *request;

    if (reply->problem && !request->done)
        log_line("%s: %s", request->title, reply->problem);
    kube_cancel(request);
    if (copy.done)
        copy.done(copy.context, reply);
}

static struct kube_request *ask(struct kube_client *client, struct kube_question question, kube_reply_fn *done,
                                void *context) {
    struct kube_request *request = allocate(struct kube_request);

    *request = (struct kube_request){
        .client = client,
        .exchange = kube_exchange_new(&client->link, &question, on_done, request),
        .title = format("%s %s", question.method, question.path),
        .done = done,
        .context = context,
    };
    if (question.stream) {
        join(request, &client->others);
        kube_exchange_start(request->exchange);
    } else if (client->waiting.count == KUBE_MAX_WAITING) {
        join(request, &client->others);
        kube_exchange_refuse(request->exchange, "too many requests are waiting");
    } else {
        join(request, &client->waiting);
        timer_arm(client->timer, 0);
    }
    return request;
}

struct kube_request *kube_get(struct kube_client *client, const char *path, kube_reply_fn *done, void *context) {
    return ask(client, (struct kube_question){.method = "GET", .path = path}, done, context);
}

struct kube_request *kube_stream(struct kube_client *client, const char *path,
                                 const struct kube_stream_observer *observer, kube_reply_fn *done, void *context) {
    struct kube_question question = {.method = "GET", .path = path, .stream = observer, .stream_context = context};

    return ask(client, question, done, context);
}

struct kube_request *kube_write(struct kube_client *client, const char *method, const char *path, json_object *body,
                                kube_reply_fn *done, void *context) {
    const char *type = text_equal(method, "PATCH") ? "application/merge-patch+json" : "application/json";

    return ask(client, (struct kube_question){.method = method, .path = path, .content_type = type, .body = body}, done,
               context);
}

struct kube_request *kube_create(struct kube_client *client, const char *path, json_object *object, kube_reply_fn *done,
                                 void *context) {
    return kube_write(client, "POST", path, object, done, context);
}

struct kube_request *kube_patch(struct kube_client *client, const char *path, json_object *patch, kube_reply_fn *done,
                                void *context) {
    return kube_write(client, "PATCH", path, patch, done, context);
}

struct kube_request *kube_delete(struct kube_client *client, const char *path, json_object *seen, kube_reply_fn *done,
                                 void *context) {
    scoped_json *options = seen ? must(json_object_new_object()) : NULL;

    if (seen) {
        json_object *preconditions = json_add_object(options, "preconditions");

        json_set_text(preconditions, "uid", kube_metadata(seen, "uid"));
        json_set_text(preconditions, "resourceVersion", kube_metadata(seen, "resourceVersion"));
    }
    return kube_write(client, "DELETE", path, options, done, context);
}

sd_event *kube_client_loop(const struct kube_client *client) {
    return client->link.loop;
}

int kube_client_new(sd_event *loop, const struct kube_access *access, struct kube_client **ret) {
    struct kube_endpoint endpoint;
    int r = kube_endpoint_init(access, &endpoint);

    if (r < 0)
        return r;
    struct kube_client *client = allocate(struct kube_client);
    client->link = (struct kube_link){loop, transport_new(loop, kube_exchange_ended), endpoint,
                                      access->patience ?: DEFAULT_PATIENCE};
    client->timer = timer_new(loop, start_waiting, client);
    *ret = client;
    return 0;
}

static void cancel_all(struct group *group) {
    struct kube_request *request, *next;

    DL_FOREACH_SAFE (group->first, request, next)
        kube_cancel(request);
}

void kube_client_free(struct kube_client *client) {
    if (!client)
        return;
    cancel_all(&client->waiting);
    cancel_all(&client->running);
    cancel_all(&client->others);
    sd_event_source_disable_unref(client->timer);
    transport_free(client->link.transport);
    kube_endpoint_release(&client->link.endpoint);
    free(client);
}
