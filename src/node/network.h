#pragma once

#include "node/agents.h"

/* Tells the hooks the host's resolvers, search suffixes and addresses, now and whenever they change. */
int network_start(struct node *node);

/* Tells them again, with the config as it is now. */
void network_configure(struct node *node);

/* Call it each second. */
void network_tick(struct node *node);

/* Returns a new object with the search suffixes and the cluster's domain, for `policy explain`. */
json_object *network_describe_names(struct node *node);

/* For a change made just now, which the watch may not have seen yet. */
void network_refresh(struct node *node);

/* Resets the agent's connections that its tier does not allow, so that its programs see an error and do not hang. */
void network_reset_cut(struct node *node, const struct managed_agent *managed);
