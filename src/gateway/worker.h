#pragma once

/*
 * Serves one agent, on a thread with its own loop, HTTP server and upstream connections. Whatever an agent makes slow
 * (a huge body, a pattern, a name that does not resolve) is then slow for that agent alone.
 */

#include "gateway/channel.h"
#include "gateway/secrets.h"

/* One agent's shares. */
#define MAX_CLIENTS 1024
#define SURE_CLIENTS 8 /* even when the process is short of descriptors */
#define MAX_BODY_BYTES (UINT64_C(64) << 20)
#define MAX_QUESTIONS 4 /* unanswered ones of each kind, so that no agent queues up at the daemon before another */

/* An id is the worker's serial number, followed by this many bits of its own. */
#define ID_COUNTER_BITS 36

/* The descriptors become the thread's. */
struct worker_start {
    int64_t serial, listener;
    int orders_fd; /* the daemon's messages for this agent; closed when the thread ends */
    int daemon_fd; /* only written to */
    int listener_fd;
};

struct worker {
    struct worker_start given;
    sd_event *loop;
    struct channel *daemon;
    struct routes routes;
    struct known_secrets secrets;
    struct transport *transport;
    struct clients *clients;
    int bell; /* an eventfd that has the HTTP server run; a deferred source would starve all sockets */
    struct proxied_request *asked;  /* by id */
    struct proxied_request *queued; /* waiting for their turn to ask */
    size_t question_count;
    size_t held_bytes; /* of replies, until their secrets are back in place */
    uint64_t body_bytes, counter;
    bool is_ending;
};

/* A thread's function. Takes a `struct worker_start` on the heap, and returns after `close`. */
void *worker_run(void *start);

static inline int64_t worker_new_id(struct worker *worker) {
    return worker->given.serial << ID_COUNTER_BITS | (int64_t)(++worker->counter % (UINT64_C(1) << ID_COUNTER_BITS));
}
