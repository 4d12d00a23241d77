#pragma once

/* One pod's agent: its cgroup, its rules, its grant and its gate. */

#include "kube/node/cache.h"
#include "kube/node/kubernetes.h"
#include "node/agents.h"

bool pod_has_cgroup(const struct pod *pod);
bool pod_has_processes(const struct pod *pod);

/* The kernel judges the pod from here on, also if its cgroup is yet to be made. NULL, with why, if it cannot. */
struct managed_agent *pod_admit(struct kubernetes *kubernetes, const struct pod *pod, const struct pod_plan *plan,
                                char **ret_problem);

/* Brings the agent to the plan. Returns what is wrong with it, or NULL. */
char *pod_follow(struct kubernetes *kubernetes, struct managed_agent *managed, const struct pod *pod,
                 const struct pod_plan *plan, bool may_loosen);

/* Follows the links of new containers, and opens the gate once all is in force. */
void pod_tend(struct kubernetes *kubernetes, struct managed_agent *managed, bool may_loosen);
