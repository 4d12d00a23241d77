#pragma once

/* One request and its reply, from the first line to the daemon's `result`. */

#include <microhttpd.h>
#include <sys/eventfd.h>

#include "gateway/upstream.h"
#include "gateway/worker.h"

enum stage {
    STAGE_HEAD,
    STAGE_BODY,
    STAGE_QUEUED, /* for its turn to ask */
    STAGE_ASKED,
    STAGE_HELD,
    STAGE_FORWARDED,
    STAGE_REPORTED, /* `answered` has been sent */
    STAGE_READY,    /* the reply's head or an error can go out */
    STAGE_REPLYING,
};

struct proxied_request {
    struct worker *worker;
    struct MHD_Connection *connection;
    int64_t id;
    enum stage stage;
    char *target;
    struct request request;
    struct reply reply;
    struct upstream upstream;
    uint64_t max_body, reserved, started;
    bool has_route, is_asleep, has_left, owes_result, is_delivered;

    const char *error;   /* for the result: an ERROR_ name, or NULL */
    unsigned own_status; /* of the gateway's own answer, or 0 */
    json_object *own_error;

    struct proxied_request *prev, *next;
    UT_hash_handle hh;
};

struct proxied_request *proxied_new(struct worker *worker, struct MHD_Connection *connection, const char *target);
void proxied_free(struct proxied_request *proxied);

/* libmicrohttpd's calls: for the head, for each piece of the body, and then after each wake. False closes the
 * connection. */
bool proxied_advance(struct proxied_request *proxied, const char *method, const char *upload, size_t upload_size);

/* Takes `allow`, `deny`, `hold`, `proceed` or `cut`. */
void proxied_obey(struct worker *worker, json_object *order);

/* The client has left. What it asked for is still judged, but not sent. */
void proxied_abandon(struct proxied_request *proxied);

static inline void proxied_sleep(struct proxied_request *proxied) {
    if (!take_value(proxied->is_asleep, true))
        MHD_suspend_connection(proxied->connection);
}

static inline void proxied_wake(struct proxied_request *proxied) {
    if (!take_value(proxied->is_asleep, false))
        return;
    MHD_resume_connection(proxied->connection);
    eventfd_write(proxied->worker->bell, 1);
}

static inline int connection_fd(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}
