#pragma once

/* Disk space that is set aside for the record and the store, each agent's share of it, and the alerts about the disk.
 */

#include "node/node.h"

/* Starts zeroed. */
struct reserve {
    bool is_unsupported, was_full, was_failing;
};

/* Call it at the start and every few seconds. It takes the space, or what has been used of it anew. */
void reserve_review(struct node *node, struct reserve *reserve);

/* Adds `diskFull` and `reserveBytes` to the summary of `status`. */
void reserve_describe(const struct node *node, json_object *summary);
