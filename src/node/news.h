#pragma once

/* What happens to an agent: its events, the changes for which no event came, and its end. */

#include "node/agents.h"

void managed_observe(struct node *node, const struct event *event);

/* Puts a refusal that can be blamed before the tiers. `cause` counts only if it is a signal. */
void managed_take_blame(struct node *node, struct managed_agent *managed, const struct event *event,
                        const char *pattern, const char *cause);

/* For a drop to that tier of which only the tier is known. */
void managed_charge_lost_signal(struct node *node, struct agent *agent, uint64_t at, enum tier to);

/* Reconciles the state for which no event came: losses, a drop whose event was lost, and that the agent has ended or
 * started again. */
void managed_refresh(struct node *node, struct managed_agent *managed);

/* Releases the cgroup. `by` and `reason` may be NULL. */
void managed_end(struct node *node, struct managed_agent *managed, const char *by, const char *reason);
