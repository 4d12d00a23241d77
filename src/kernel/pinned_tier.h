#pragma once

/* Reads an agent's tier from the pins, with no daemon. Only root can. */

#include <stdint.h>

#include "agentmon/agent.h"

/* -ENOENT if the slot is no longer that agent's. */
int pinned_tier(unsigned slot, uint64_t serial, union tier_word *ret);
