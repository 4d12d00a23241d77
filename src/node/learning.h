#pragma once

/* While an agent learns, what its policy does not list passes and is recorded. A signal ends that early. */

#include "node/agents.h"

void learning_stop(struct node *node, struct managed_agent *managed, const char *by, const char *reason);

/* Nanoseconds; 0 if it is not learning. */
uint64_t learning_left(const struct node *node, const struct managed_agent *managed);
