#pragma once

/* The incident in `tiers` that stands for one of the cluster's. Only a node that has a use for it keeps one. */

#include "kube/sync/shared_incidents.h"

/* Returns NULL if there is none. */
struct incident *stand_in_find(const struct shared_incident *shared);

/* These make one if need be. NULL if the root is unknown, or while this node is still raising an incident there. */
struct incident *stand_in_get(struct shared_incident *root);
struct incident *stand_in_by_id(struct correlator *correlator, const char *namespace, const char *id);

void stand_in_link(struct shared_incident *shared, struct incident *incident);

/* Gives it the object's id, trigger and acknowledgement, or merges it into the one that the object is part of. */
void stand_in_follow(struct shared_incident *shared);

/* Acknowledges it, and resolves this node's notification. */
void stand_in_close(struct shared_incident *shared, const char *by);
