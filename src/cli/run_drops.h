#pragma once

/* While no daemon runs, keeps the agent's drops on disk: see store/drop_notes.h. That needs root. */

#include <stdbool.h>
#include <stdint.h>

#include "agentmon/agent.h"

struct drop_watch {
    unsigned slot;
    uint64_t serial;
    union tier_word noted;
};

/* Notes a drop. With `has_ended` it notes any tier, which tells the next daemon that nothing was missed. */
void drop_watch_look(struct drop_watch *watch, bool has_ended);
