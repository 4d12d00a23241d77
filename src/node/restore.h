#pragma once

/* Takes up the agents that an earlier daemon left. */

#include "node/node.h"

/*
 * Rebuilds the agents from the store, the record and the kernel, and refills whichever maps came up empty. Call
 * recovery_tell once the record is open.
 */
int node_restore(struct node *node);
