#pragma once

/* Works out from the record what a store lacks that is older than it, or new. */

#include "base/json.h"
#include "tiers/tiers.h"

/* What the lines that were read add up to. */
struct replay {
    struct tiers tiers;   /* holds, lockdowns, the agents that have not ended, and the last incident's id */
    json_object *revoked; /* a credential's name, to the line that revoked it */
    json_object *applied; /* a policy's name, to the line that applied it */
    bool has_agents;      /* some line tells of one */
};

/* Reads the lines past `after`. Damaged ones are passed over, and a record that is missing has none. */
void replay_read(const char *directory, uint64_t after, struct replay *ret);
void replay_release(struct replay *replay);
