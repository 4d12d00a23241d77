#pragma once

/* Follows the cluster's AgentRevocations into this node's own, which are stored. */

#include "daemon/daemon.h"

/* Only a node whose config has credentials watches them. */
void shared_revocations_tick(struct daemon *daemon);
void shared_revocations_stop(struct daemon *daemon);

/* Why the node may have missed one, or NULL. */
const char *shared_revocations_problem(const struct daemon *daemon);

/* Whether the cluster has revoked it, or cannot be asked. False on a plain host. */
bool shared_revocations_may_hold(const struct daemon *daemon, const char *name);

/* The time of the cluster's last word on it, by the clock of whoever gave that; or 0. */
uint64_t shared_revocations_last_order(const struct daemon *daemon, const char *name);
