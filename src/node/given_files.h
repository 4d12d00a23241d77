#pragma once

/* Each process that enters a labelled cgroup may bring files of its own, and all agents share the room for them. */

#include "node/node.h"

/* Frees the room of those that are no longer open, once an agent has gathered many. */
void given_files_tick(struct node *node);
