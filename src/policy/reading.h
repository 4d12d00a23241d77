#pragma once

/* What the readers of a policy's keys share. */

#include "policy/policy.h"
#include "schema/scalar.h"

/* The `context` of a reading. */
struct policy_reading {
    struct policy *policy;
    bool has_spec;
    const struct value *use;           /* while in a preset: the policy's own entry that led there */
    const char *preset;                /* and the name in that entry */
    uint64_t used_presets[TIER_COUNT]; /* a bit for each */
    unsigned redaction_count;
};

/* fields.c */
extern const struct field spec_fields[];

/* route_fields.c. Each entry of `routes` is read as a route of its own, and routes_join then adds them up by name. */
extern const struct field route_fields[];
field_reader enter_route;

/* route_join.c. Returns 0, or -EINVAL with the problem. */
int routes_join(struct policy *policy, struct problem *problem);
