#pragma once

/* The one way in which a cgroup becomes an agent. */

#include "node/agents.h"
#include "node/policy_source.h"

struct admission {
    const char *workspace, *workload;
    enum tier granted;
    struct agent_spec *spec; /* with its serial and cgroup; it is taken over if the agent comes to be */
    const struct policy_source *policy;
    const char *by, *reason; /* for the record; may be NULL */
    /* For a pod, whose processes may run already. It is confined before any disk is touched, and waits at its gate. */
    struct {
        const char *name, *image;
        unsigned gate; /* why that is closed */
    } pod;
};

enum admission_result {
    ADMITTED,
    ADMISSION_NO_RULES, /* the policy cannot be put in force, and nothing has changed */
    ADMISSION_FAILED,
};

/* The caller commits, and then binds any agent but a pod. `problem` is set unless it is admitted. */
enum admission_result node_admit(struct node *node, const struct admission *admission, struct managed_agent **ret,
                                 struct problem *problem);
