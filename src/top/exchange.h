#pragma once

/* One request to the daemon that never makes the caller wait. */

#include <stdint.h>

#include "cluster/remote.h"

struct source {
    const char *socket_path;
    const struct kubectl *cluster; /* if set, it is asked in place of the daemon */
};

struct exchange {
    struct client *client; /* NULL once it has ended */
    struct call call;      /* what has come; once ended, it has `done` or `error` */
    uint64_t began;
    bool has_backlog; /* more may be waiting than polling its descriptor shows */
};

/* Forgets the last request. If the daemon cannot be reached, the exchange has ended on return. */
void exchange_begin(struct exchange *exchange, const struct source *source, json_object *request, uint64_t now);

/* Adds what has arrived to `call`, but only so much that keys get their turn. True if that ended the exchange. */
bool exchange_advance(struct exchange *exchange);

void exchange_release(struct exchange *exchange);
