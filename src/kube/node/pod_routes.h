#pragma once

/* What a pod's routes need beyond a host's. */

#include "kube/node/kubernetes.h"
#include "node/agents.h"

/* The gateway dials from the node, so it refuses a policy whose upstream would be the node's own. */
int pod_routes_check(const struct policy *policy, struct problem *problem);

/* Whether its gate may open. This opens its listener, if that is still to do. */
bool pod_routes_are_ready(struct kubernetes *kubernetes, struct managed_agent *managed);

/* Why a route of its policy does not work, or NULL. */
char *pod_routes_problem(struct kubernetes *kubernetes, const struct managed_agent *managed);
