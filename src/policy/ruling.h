#pragma once

/* What the kernel's hooks make of an attempt, caps aside. */

#include "policy/attempt.h"
#include "policy/compile.h"

struct ruling {
    enum tier allowed_at; /* the lowest tier that allows it; TIER_NONE unless it is listed */
    enum reason reason;   /* for which the tiers below that refuse it */
    __u32 deciding;       /* the bits of the grant that it rests on; 0 if it rests on no rule */
    bool trusts_called;
};

/* `ruleset` is the policy's, from matcher_prepare. */
struct ruling ruling_on(const struct attempt *attempt, const struct policy *policy, __u64 ruleset);

/* Whether all that it lacks is a rule. */
static inline bool ruling_is_unlisted(struct ruling ruling) {
    return ruling.reason == REASON_UNLISTED || ruling.reason == REASON_UNKNOWN_SUFFIX;
}

/* The first rule of the file on which the ruling rests, or NULL. */
const struct policy_rule *ruling_find_rule(const struct ruling *ruling, const struct attempt *attempt,
                                           const struct policy *policy, const struct policy_place *place);
