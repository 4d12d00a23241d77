#pragma once

/* Gives running agents other rules. New ones may allow more, so they count only once they are recorded and stored. */

#include "node/agents.h"
#include "node/policy_source.h"

struct policy_switch {
    struct managed_agent *managed;
    struct agent_settings settings;
};

/* Builds the agent's rules under that policy aside. Nothing changes for it yet. */
int switch_prepare(struct node *node, struct managed_agent *managed, const struct policy_source *source,
                   struct policy_switch *ret, struct problem *problem);

/* Switches all or none, and keeps the policy under its name. Returns why it could not be stored, or NULL. */
const char *switch_to_applied(struct node *node, const struct policy_source *source,
                              const struct policy_switch *switches, size_t count, const struct cause *cause);

/* The same for a pod, whose policy the cluster keeps. After a failure it keeps its rules until this is tried again. */
const char *switch_pod(struct node *node, const struct policy_source *source, const struct policy_switch *prepared,
                       const struct cause *cause);

/* It learns only once that is recorded: see node_commit_error. Fails if the kernel has no room for its rules. */
int switch_to_learning(struct node *node, struct managed_agent *managed, uint64_t duration, const struct cause *cause,
                       struct problem *problem);
