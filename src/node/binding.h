#pragma once

/* Tells the kernel which cgroup is which agent, and at which tier. */

#include "kernel/slots.h"
#include "node/agents.h"

/* Tells the kernel who it is, and the policy that it is to have. Call it before the store hears of another policy. */
void managed_publish_identity(struct node *node, const struct managed_agent *managed, const char *policy_hash);

/* Freezes or thaws it too. */
void managed_publish_tier(struct node *node, struct managed_agent *managed);

/* A promotion voids every drop before it, so one that has had to wait is given up if the agent has signalled since. */
void managed_review_promotion(struct node *node, struct managed_agent *managed);

/* Why that cgroup cannot be labelled, or NULL. */
char *node_obstacle_to_label(const struct node *node, const char *cgroup);

/* From here on, the kernel judges the cgroup, unless its agent has ended. */
int managed_bind(struct node *node, struct managed_agent *managed);

/* Binds one more cgroup, if it is there and the kernel has not bound it by itself. */
int managed_confine(struct node *node, struct managed_agent *managed, const char *cgroup);

/* Unbinds and thaws it, and removes one that `run` made. */
void managed_release_cgroup(struct node *node, struct managed_agent *managed);

/* Binds another cgroup instead. The slot stays, and with it the tier and every drop. */
void managed_move(struct node *node, struct managed_agent *managed, const char *cgroup);

enum container_kind container_kind_of(const struct agent_spec *spec);
