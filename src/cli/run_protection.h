#pragma once

/* The part of `run` that has well-known files protected, and names the new ones at the end. */

#include "cli/launch.h"
#include "survey/outlook.h"

struct protecting {
    struct policy *policy; /* NULL if it cannot be read, which the daemon will report */
    struct outlook outlook;
    char *cgroup; /* the agent's, or NULL */
};

/* Adds to a request to start that has its policy. Logs why, if the agent must not start. */
int protecting_begin(const struct invocation *invocation, const struct launch *launch, json_object *request,
                     struct protecting *protecting);

/* Once the daemon has confined the agent, and given its variables. */
void protecting_admit(struct protecting *protecting, struct launch *launch);

void protecting_finish(const struct protecting *protecting);
void protecting_release(struct protecting *protecting);
