#pragma once

/* The part of `run` that has well-known files protected, and names the new ones at the end. */

#include "cli/launch.h"
#include "survey/outlook.h"

struct protecting {
    struct policy *policy; /* NULL if it cannot be read, which the daemon will report */
    struct outlook outlook;
};

/* Adds to a request to start that has its policy. */
void protecting_begin(const struct invocation *invocation, const struct launch *launch, json_object *request,
                      struct protecting *protecting);

/* Once the daemon has given the agent's variables. */
void protecting_add_variables(const struct protecting *protecting, struct launch *launch);

void protecting_finish(const struct protecting *protecting);
void protecting_release(struct protecting *protecting);
