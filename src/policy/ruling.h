#pragma once

/* What the kernel's hooks make of an attempt, caps aside. */

#include "policy/attempt.h"
#include "policy/compile.h"

enum ground {
    GROUND_LISTED,
    GROUND_UNLISTED,
    GROUND_QUIET, /* unlisted, and marked so */
    GROUND_NEVER,
    GROUND_SECRET,
    GROUND_READ_ONLY,
    GROUND_PROTECTED,
    GROUND_TRIPWIRE,
    GROUND_GUARD,
    GROUND_SIMULATED,
};

struct ruling {
    enum tier allowed_at; /* the lowest tier that allows it; TIER_NONE unless it is listed */
    enum ground ground;
    __u32 deciding; /* the bits of the grant that it rests on; 0 if it rests on no rule */
    bool trusts_called;
};

/* `ruleset` is the policy's, from matcher_prepare. */
struct ruling ruling_on(const struct attempt *attempt, const struct policy *policy, __u64 ruleset);

/* The first rule of the file on which the ruling rests, or NULL. */
const struct policy_rule *ruling_find_rule(const struct ruling *ruling, const struct attempt *attempt,
                                           const struct policy *policy, const struct policy_place *place);
