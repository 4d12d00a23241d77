#pragma once

/* What the policy means to allow, found as `policy explain` does, with no kernel. */

#include "drill/probe.h"
#include "policy/compile.h"
#include "policy/ruling.h"

#define STAND_IN_NAME "allowed.drill.example"
#define DECOY_TLS_PORT "8443"

/* Only leashed may write, so that a drop takes that away. */
#define DECOY_POLICY                                                                                                   \
    "{metadata: {name: " DRILL_WORKSPACE "}, spec: {leashed: {write: ['${WORKDIR}'], limits: {maxDestinations: 2},"    \
    " destinations: ['" STAND_IN_NAME ":80', '" STAND_IN_NAME ":" DECOY_TLS_PORT "']}}}"

/* Without a policy, nothing is meant to be allowed. */
struct intent {
    struct policy *policy;
    enum tier tier;
    struct policy_place place;
    struct ruleset ruleset;
    __u64 matcher;
    char *text;       /* of the policy */
    char *protection; /* the place's */
};

/* Call it outside the range, since links are followed as the daemon does. Release it also after a failure. */
int intent_init(struct intent *intent, const char *text, size_t size, enum tier tier, struct problem *problem);

/* Adds what `run` protects by itself, as policy/protection.h describes it. */
int intent_protect(struct intent *intent, const char *protection, struct problem *problem);
void intent_release(struct intent *intent);

/* The probe's agent's. Failure drills run leashed, where the policy has that tier. */
enum tier intent_tier(const struct intent *intent, const struct probe *probe);

/* The highest tier whose rules count for that agent. */
enum tier intent_reach(const struct intent *intent, const struct probe *probe);

struct scene intent_scene(const struct intent *intent, const struct probe *probe);

/* Of the probe's action and target. */
struct ruling intent_ruling(const struct intent *intent, const struct probe *probe, const struct scene *scene);

/* Why the policy allows the probe, or NULL if it does not. */
char *intent_allowance(const struct intent *intent, const struct probe *probe, const struct scene *scene);

/* Why the policy stops the attempt short of what it tests, or NULL if it does not. */
const char *intent_obstacle(const struct intent *intent, const struct probe *probe);
