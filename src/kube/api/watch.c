#include "kube/api/watch.h"

#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/timer.h"
#include "kube/api/stream.h"
#include "kube/api/watch_cache.h"

#define OBJECTS_PER_PAGE 250
/* The server ends each watch after one to two times this, which spreads the nodes over its replicas again. */
#define WATCH_SECONDS 300
/* A watch that ends sooner, with nothing said, has failed. */
#define SHORTEST_WATCH SECOND

struct kube_watch {
    struct kube_client *client;
    struct watch_cache cache;
    char *path, *selectors; /* the second is the end of a query */
    char *version;          /* to watch from; NULL while a list is needed */
    char *problem;
    struct kube_request *request;
    sd_event_source *timer;
    unsigned page_size, failures;
    bool has_complained;
    bool has_expired; /* and no stream has worked since */

    /* Of the stream that runs. */
    uint64_t opened_at;
    bool has_progressed;
    int error_status;
    char *error;
};

static void become_current(struct kube_watch *watch) {
    text_replace(&watch->problem, NULL);
    if (take_value(watch->has_complained, false))
        log_line("following %s again", watch->path);
}

/* That a version has expired, or a page is too large, is ordinary the first time. */
static void fail(struct kube_watch *watch, int status, const char *why) {
    bool is_ordinary = watch->failures == 0 && (status == KUBE_GONE || status == KUBE_TOO_LARGE);

    free(take_value(watch->problem, format("cannot follow %s: %s", watch->path, why)));
    if (!is_ordinary && !take_value(watch->has_complained, true))
        log_line("%s; trying again", watch->problem);
    timer_arm(watch->timer, kube_backoff(++watch->failures));
}

static void on_opened(void *context) {
    struct kube_watch *watch = context;

    watch->opened_at = clock_boot();
    become_current(watch);
}

static bool apply_event(struct kube_watch *watch, const char *type, json_object *object) {
    if (text_equal(type, "ADDED") || text_equal(type, "MODIFIED"))
        return watch_cache_put(&watch->cache, object);
    if (text_equal(type, "DELETED"))
        return watch_cache_remove(&watch->cache, object);
    return text_equal(type, "BOOKMARK") && kube_metadata(object, "resourceVersion");
}

static bool on_event(void *context, json_object *event) {
    json_object *object = json_part(event, "object");
    const char *type = json_text(event, "type") ?: "";
    struct kube_watch *watch = context;

    if (apply_event(watch, type, object)) {
        text_replace(&watch->version, kube_metadata(object, "resourceVersion"));
        watch->has_progressed = true;
    } else if (text_equal(type, "ERROR")) {
        watch->error_status = json_number(object, "code");
        text_replace(&watch->error, json_text(object, "message") ?: "the watch ended with an error");
    } else {
        /* It would come again, and to skip it could lose a change. */
        text_replace(&watch->version, NULL);
        text_replace(&watch->error, "the API server sent an event that cannot be read");
    }
    return !watch->error;
}

static void on_stream_end(void *context, const struct kube_reply *reply) {
    struct kube_watch *watch = context;
    cleanup(freep) char *error = take_ptr(watch->error);
    int status = error ? watch->error_status : reply->status;
    bool has_lasted = watch->opened_at && clock_boot() - watch->opened_at >= SHORTEST_WATCH;
    bool has_worked = watch->has_progressed || (has_lasted && !error);

    watch->request = NULL;
    /* The first expiry is how an outage usually ends, so the list should not have to wait as if it went on. */
    if (has_worked || (status == KUBE_GONE && !watch->has_expired))
        watch->failures = 0;
    watch->has_expired = status == KUBE_GONE || (watch->has_expired && !has_worked);
    /* A timeout is what the server answers to a version that it has not reached, as after etcd was restored. */
    if (status == KUBE_GONE || status == KUBE_TIMEOUT || status == KUBE_TOO_LARGE)
        text_replace(&watch->version, NULL);
    if (error || reply->problem || !has_worked)
        fail(watch, status, error ?: reply->problem ?: "the watch ended at once");
    else
        timer_arm(watch->timer, 0);
}

static void start_stream(struct kube_watch *watch) {
    static const struct kube_stream_observer observer = {on_opened, on_event};
    cleanup(freep) char *version = kube_escape("&resourceVersion=", watch->version);
    cleanup(freep) char *path = format("%s?watch=true&allowWatchBookmarks=true%s%s&timeoutSeconds=%u", watch->path,
                                       version, watch->selectors, WATCH_SECONDS + arc4random_uniform(WATCH_SECONDS));

    watch->opened_at = watch->error_status = 0;
    watch->has_progressed = false;
    watch->request = kube_stream(watch->client, path, &observer, on_stream_end, watch);
}

static kube_reply_fn on_page;

/* It names no resourceVersion, and so gets the newest: a replica that lags could bring back a tier that was taken. */
static void ask_for_page(struct kube_watch *watch, const char *continuation) {
    cleanup(freep) char *position = kube_escape("&continue=", continuation);
    cleanup(freep) char *path = format("%s?limit=%u%s%s", watch->path, watch->page_size, watch->selectors, position);

    watch->request = kube_get(watch->client, path, on_page, watch);
}

static bool apply_page(struct kube_watch *watch, json_object *page) {
    if (!json_object_object_get_ex(page, "items", NULL) || !kube_metadata(page, "resourceVersion"))
        return false;
    for_each_element (json_list(page, "items"), object)
        if (!watch_cache_put(&watch->cache, object))
            return false;
    return true;
}

static void on_page(void *context, const struct kube_reply *reply) {
    const char *continuation = kube_metadata(reply->body, "continue");
    struct kube_watch *watch = context;

    watch->request = NULL;
    if (reply->status == KUBE_TOO_LARGE)
        watch->page_size = MAX(watch->page_size / 5, 1);
    if (reply->problem || !apply_page(watch, reply->body)) {
        fail(watch, reply->status, reply->problem ?: "the API server sent a list that cannot be read");
    } else if (continuation && *continuation) {
        ask_for_page(watch, continuation);
    } else {
        text_replace(&watch->version, kube_metadata(reply->body, "resourceVersion"));
        watch->page_size = OBJECTS_PER_PAGE;
        become_current(watch);
        watch_cache_end_list(&watch->cache);
        start_stream(watch);
    }
}

static int resume(sd_event_source *, uint64_t, void *context) {
    struct kube_watch *watch = context;

    if (watch->version) {
        start_stream(watch);
    } else {
        watch_cache_begin_list(&watch->cache);
        ask_for_page(watch, NULL);
    }
    return 0;
}

struct kube_watch *kube_watch_new(struct kube_client *client, const struct kube_selection *selection,
                                  struct kube_observer observer) {
    cleanup(freep) char *labels = kube_escape("&labelSelector=", selection->labels);
    cleanup(freep) char *fields = kube_escape("&fieldSelector=", selection->fields);
    struct kube_watch *watch = allocate(struct kube_watch);

    *watch = (struct kube_watch){
        .client = client,
        .cache.observer = observer,
        .path = kube_path(selection->resource, selection->namespace, NULL),
        .selectors = format("%s%s", labels, fields),
        .timer = timer_new(kube_client_loop(client), resume, watch),
        .page_size = OBJECTS_PER_PAGE,
    };
    watch->problem = format("%s has not been listed yet", watch->path);
    timer_arm(watch->timer, 0);
    return watch;
}

void kube_watch_free(struct kube_watch *watch) {
    if (!watch)
        return;
    kube_cancel(watch->request);
    sd_event_source_disable_unref(watch->timer);
    watch_cache_release(&watch->cache);
    free(watch->path);
    free(watch->selectors);
    free(watch->version);
    free(watch->problem);
    free(watch->error);
    free(watch);
}

const char *kube_watch_problem(const struct kube_watch *watch) {
    return watch->problem;
}
