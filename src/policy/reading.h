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

extern const struct field spec_fields[];

/*
 * Fills an empty policy from its file. Checks each value, but not how they go together. Returns 0 or -EINVAL, and the
 * caller frees the policy either way.
 */
int fields_read(const char *text, size_t size, struct policy *policy, struct problem *problem);

/* route_fields.c. Each entry of `routes` is read as a route of its own, and routes_join then adds them up by name. */
extern const struct field route_fields[];
field_reader enter_route;

/* route_join.c. Returns 0, or -EINVAL with the problem. */
int routes_join(struct policy *policy, struct problem *problem);
