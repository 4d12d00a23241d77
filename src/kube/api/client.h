#pragma once

/* Requests to the Kubernetes API, on the event loop. Nothing here blocks.
 *
 * A request is repeated only when the server says that it did not act on it: after 429, after 503 with
 * Retry-After, and after 401 if the token file has changed. Every other failure is the caller's to retry,
 * since a write that got no answer may have happened. Requests run side by side, so keep one at a time for an object.
 */

#include <systemd/sd-event.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "base/json.h"

#define KUBE_MAX_RUNNING 8
#define KUBE_MAX_WAITING 1024
#define KUBE_REQUESTS_PER_SECOND 50
#define KUBE_BURST 100

struct kube_client;
struct kube_request;

struct kube_access {
    const char *server;     /* https://HOST:PORT */
    const char *token_file; /* read again as it rotates */
    const char *ca_file;
    uint64_t patience; /* nanoseconds of silence that end a request; 0 for 30 s. A watch has five times as long */
};

enum kube_status {
    KUBE_NO_ANSWER = 0, /* unreachable, too slow, unreadable, or too many requests wait already */
    KUBE_UNAUTHORIZED = 401,
    KUBE_NOT_FOUND = 404,
    KUBE_CONFLICT = 409, /* it exists already, or its resourceVersion has moved on: read it, and decide anew */
    KUBE_GONE = 410,
    KUBE_TOO_LARGE = 413, /* the request, or the answer */
    KUBE_TOO_MANY_REQUESTS = 429,
    KUBE_UNAVAILABLE = 503,
    KUBE_TIMEOUT = 504,
};

/* Whether the failure says nothing about the request, which is worth sending again. */
static inline bool kube_is_away(int status) {
    return status == KUBE_NO_ANSWER || status == KUBE_UNAUTHORIZED || status == KUBE_TOO_MANY_REQUESTS || status >= 500;
}

/* Returns the nanoseconds to wait before sending it again, after that many failures in a row. */
static inline uint64_t kube_backoff(unsigned failures) {
    return backoff_spread(failures, 500 * MILLISECOND, 30 * SECOND);
}

/* Lent to the callback; json_object_get() keeps the body. */
struct kube_reply {
    int status;          /* of HTTP */
    json_object *body;   /* always there on success; else the server's Status, or NULL */
    const char *problem; /* NULL on success, else why not, for a person */
};

/* Called once, from the loop, and never from within the call that made the request. The request is gone by then. It may
 * make and cancel requests, but not free the client. */
typedef void kube_reply_fn(void *context, const struct kube_reply *reply);

/* Copies `access`. Logs why it fails, as when the token cannot be read. */
int kube_client_new(sd_event *loop, const struct kube_access *access, struct kube_client **ret);

/* Cancels all requests. Free its watches first. */
void kube_client_free(struct kube_client *client);
DEFINE_CLEANUP(struct kube_client *, kube_client_free)

/* `path` is from kube_path(), perhaps with "/status" after it. Path and body are copied, and stay the caller's. None of
 * these fails but through the callback. Without a callback, a failure is logged. */
struct kube_request *kube_get(struct kube_client *client, const char *path, kube_reply_fn *done, void *context);
struct kube_request *kube_write(struct kube_client *client, const char *method, const char *path, json_object *body,
                                kube_reply_fn *done, void *context);

/* `path` is the collection. */
struct kube_request *kube_create(struct kube_client *client, const char *path, json_object *object, kube_reply_fn *done,
                                 void *context);

/* A JSON merge patch (RFC 7386). A metadata.resourceVersion in it is a precondition. */
struct kube_request *kube_patch(struct kube_client *client, const char *path, json_object *patch, kube_reply_fn *done,
                                void *context);

/* With `seen`, only if the object still has the uid and resourceVersion of that copy. */
struct kube_request *kube_delete(struct kube_client *client, const char *path, json_object *seen, kube_reply_fn *done,
                                 void *context);

/* The callback will not be called, though the server may still act. Takes NULL, and returns NULL. */
struct kube_request *kube_cancel(struct kube_request *request);
