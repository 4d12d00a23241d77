#pragma once

/* What the node does of its own accord: it commits when events come, and looks at everything each second. */

#include "node/node.h"

int node_start_loop(struct node *node);

/* Looks at every agent's cgroup, and then commits. */
void node_refresh(struct node *node);
