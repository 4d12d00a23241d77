#pragma once

/* Works out from the record what a store lacks that is older than it, or new. */

#include "base/json.h"
#include "store/entries.h"

/* What the lines that were read add up to. */
struct replay {
    struct tiers tiers;    /* holds, lockdowns, the agents that have not ended, and the last incident's id */
    json_object *revoked;  /* a credential's name, to the line that revoked it */
    json_object *applied;  /* a policy's name, to the line that applied it */
    json_object *replaced; /* likewise, for the line before that */
    json_object *ended;    /* has the `run` of each agent that has ended */
    bool has_agents;       /* some line tells of one */
    bool has_pod_lockdown;
};

/*
 * Reads the lines past `place`, or all if the record was begun anew since. Damaged ones are passed over, and a record
 * that is missing has none.
 */
void replay_read(const char *directory, struct entry_place place, struct replay *ret);
bool replay_has_end(const struct replay *replay, uint64_t serial);
void replay_release(struct replay *replay);
