#pragma once

/* What the readers of a policy's keys share. */

#include "policy/policy.h"
#include "schema/schema.h"

#define UNUSED __attribute__((unused))

struct reading {
    struct policy *policy;
    struct problem *problem;
    bool has_spec;
    enum tier tier;
    const struct value *use;           /* while in a preset: the policy's own entry that led there */
    const char *preset;                /* and the name in that entry */
    uint64_t used_presets[TIER_COUNT]; /* a bit for each */
    unsigned redaction_count;
};

/* route_fields.c. Each entry of `routes` is read as a route of its own, and routes_join then adds them up by name. */
extern const struct field route_fields[];
int enter_route(struct reading *reading, const struct field *field, const struct value *value);
int finish_route(struct reading *reading, const struct field *field, const struct value *value);

/* route_join.c */
int routes_join(struct policy *policy, struct problem *problem);
