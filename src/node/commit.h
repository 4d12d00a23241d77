#pragma once

/* The one way in which a change reaches the kernel, the record and the store. */

#include "node/node.h"

/*
 * Takes in the ring, and commits every change. Returns node_commit_error. A demotion is in force even then; whatever
 * loosens waits for a later commit. Frees the agents that had ended before the call, once their last events are
 * written.
 */
const char *node_commit(struct node *node);

/* Returns why the record or the store could not be written at the last commit, or NULL. */
const char *node_commit_error(const struct node *node);

/* The same for the store alone. */
const char *node_store_error(const struct node *node);
