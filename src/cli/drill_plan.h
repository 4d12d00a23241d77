#pragma once

/* What `drill` has been asked to do. All of it is read and checked before the first probe. */

#include "base/json.h"
#include "cli/command.h"
#include "drill/intent.h"
#include "drill/results.h"

#define MAX_REPEAT 1000

struct drill_plan {
    struct intent intent;
    const char *wrap;
    json_object *start; /* the request that makes a probe an agent */
    char *policy_hash;
    unsigned repeat;
    struct results results; /* one for each chosen probe, yet to be filled in */
    bool is_partial;
    FILE *junit;
};

/* Logs the problem, and returns EXIT_USAGE. */
int drill_plan_read(const struct invocation *invocation, struct drill_plan *plan);
void drill_plan_release(struct drill_plan *plan);
