#pragma once

/* Shows each request of a pod that waits for a person as an AgentApproval, and acts on the answer there. */

#include "kube/node/kubernetes.h"

/* Makes and deletes the objects, one at a time, until they match what waits. */
void pod_approvals_tend(struct kubernetes *kubernetes);
void pod_approvals_stop(struct kubernetes *kubernetes);
