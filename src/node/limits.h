#pragma once

/* Holds each agent to its policy's `resources`. None of this is a signal. */

#include "node/agents.h"

/* Returns NULL, or why a limit is not in force. */
const char *limits_apply(struct managed_agent *managed);

/* Kills agents whose lifetime is over, and sets again what a restart or a service manager has undone. */
void limits_tick(struct node *node);
