#pragma once

/* Follows the cluster's AgentRevocations into this node's own, which are stored. */

#include "kube/node/kubernetes.h"

/* Only a node whose config has credentials watches them. */
void shared_revocations_tick(struct kubernetes *kubernetes);
void shared_revocations_stop(struct kubernetes *kubernetes);

/* Why the node may have missed one, or NULL. */
const char *shared_revocations_problem(struct kubernetes *kubernetes);

/* Whether the cluster has revoked it, or cannot be asked. False on a plain host. */
bool shared_revocations_may_hold(struct kubernetes *kubernetes, const char *name);

/* The time of the cluster's last word on it, by the clock of whoever gave that; or 0. */
uint64_t shared_revocations_last_order(struct kubernetes *kubernetes, const char *name);
