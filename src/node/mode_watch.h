#pragma once

/* Stops every agent once the way in which the programs are attached has become unsound: see kernel/mode.h. */

#include "node/node.h"

/* Call it each second, and before an agent starts. */
void mode_review(struct node *node);

/* Returns what the last review found, or NULL. */
const char *node_mode_fault(const struct node *node);
