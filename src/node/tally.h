#pragma once

/* Counts by workspace, for a bounded number of workspaces. */

#include <stdbool.h>
#include <stdint.h>
#include <uthash.h>

#include "agentmon/event.h"
#include "base/clock.h"
#include "tiers/tier.h"

#define MAX_TALLIED_WORKSPACES 100
#define OTHER_WORKSPACES "(other)" /* no workspace can be called so */
#define TALLY_KEPT HOUR            /* a row that has been idle for so long makes room for another */

struct workspace_tally {
    char *name;
    uint64_t used_at;
    uint64_t decisions[ACTION_REQUEST + 1][2]; /* by action, then by whether it was allowed */
    uint64_t drops[TIER_COUNT];                /* by the tier reached */
    uint64_t unrecorded;
    struct workspace_gauges {
        uint64_t agents[TIER_COUNT], holds, lockdowns, open_incidents;
    } now; /* counted afresh for each page */
    UT_hash_handle hh;
};

struct tally {
    struct workspace_tally *workspaces;
};

/* The workspace's row, or the one for all that found no room. */
struct workspace_tally *tally_of(struct tally *tally, const char *workspace, uint64_t now);

void tally_decision(struct workspace_tally *row, const struct event *event);

/* Forgets idle rows, if there is no room for more. */
void tally_expire(struct tally *tally, uint64_t now);

void tally_release(struct tally *tally);
