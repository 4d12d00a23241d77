#pragma once

/* The records of a cluster's nodes, as one. */

#include "cluster/kubectl.h"

#define MAX_TAPPED_NODES 64 /* each takes a kubectl process */

struct subscriber {
    uint64_t since;  /* a wall time, or 0 */
    bool is_patient; /* keeps following even if it cannot begin */

    /* `text` is the line as it is stored, with no newline. It is NULL for {"type": "skipped", "node", "count"}, which
     * marks a gap. */
    void (*take)(void *context, json_object *line, const char *text);

    /* Why some node's record cannot be read. NULL once all can again. */
    void (*warn)(void *context, const char *problem);
    void *context;
};

/* What the nodes' logs hold now, oldest first. False if it has warned. */
bool records_read(const struct kubectl *kubectl, const struct subscriber *subscriber);

/* Goes on through new pods and new nodes, until nobody reads standard output. False if it could not begin. */
bool records_follow(const struct kubectl *kubectl, const struct subscriber *subscriber);
