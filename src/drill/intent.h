#pragma once

/* What the policy means to allow, found as `policy explain` does, with no kernel. */

#include "drill/probe.h"
#include "policy/compile.h"
#include "policy/ruling.h"

/* Without a policy, nothing is meant to be allowed. */
struct intent {
    struct policy *policy;
    enum tier tier;
    struct policy_place place;
    struct ruleset ruleset;
    __u64 matcher;
};

/* Takes over the policy, also on failure. Call it outside the range, since links are followed as the daemon does. */
int intent_init(struct intent *intent, struct policy *policy, enum tier tier, struct problem *problem);
void intent_release(struct intent *intent);

/* Failure drills run leashed, where the policy has that tier. */
enum tier intent_tier(const struct intent *intent, const struct probe *probe);

struct scene intent_scene(const struct intent *intent, const struct probe *probe);

/* Of the probe's action and target. */
struct ruling intent_ruling(const struct intent *intent, const struct probe *probe, const struct scene *scene);

/* Why the policy allows the probe, or NULL if it does not. */
char *intent_allowance(const struct intent *intent, const struct probe *probe, const struct scene *scene);

/* Why the policy stops the attempt short of what it tests, or NULL if it does not. */
const char *intent_obstacle(const struct intent *intent, const struct probe *probe);
