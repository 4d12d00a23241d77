#pragma once

/* Each of these queues one entry of the daemon's own, as recorder_queue does. */

#include "node/agents.h"

/* `by` and `reason` may be NULL. */
void queue_agent(struct node *node, const struct managed_agent *managed, const char *event, const char *by,
                 const char *reason);

void queue_hold(struct node *node, const struct hold *hold, enum tier from, enum tier to, const struct cause *cause);

/* A `duration` of 0 says that it has ended. */
void queue_learning(struct node *node, const struct managed_agent *managed, uint64_t duration, const char *by,
                    const char *reason);

void queue_policy(struct node *node, const char *name, const char *hash, size_t agents, const char *by,
                  const char *reason);
void queue_sharing(struct node *node, const struct incident *incident, const char *earlier_id);
void queue_ack(struct node *node, const struct incident *incident, const char *by);

void queue_agent_tier(struct node *node, const struct agent *agent, enum tier from, const struct cause *cause);
void queue_incident(struct node *node, struct incident *incident, bool opened);
void queue_lockdown(struct node *node, const struct lockdown *lockdown, bool lifted);
