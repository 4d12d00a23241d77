#pragma once

#include "agentmon/tier.h"

/* NULL for TIER_NONE. */
const char *tier_name(enum tier tier);

/* Takes any letter case. TIER_NONE if `name` is not a tier's, or is NULL. */
enum tier tier_from_name(const char *name);

static inline enum tier tier_higher(enum tier a, enum tier b) {
    return a > b ? a : b;
}

static inline enum tier tier_lower(enum tier a, enum tier b) {
    return a < b ? a : b;
}
