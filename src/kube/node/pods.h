#pragma once

/* Follows this node's pods, with their namespaces and policies, and makes agents of those that are labelled. */

#include "kube/node/kubernetes.h"

int pods_start(struct kubernetes *kubernetes);
void pods_stop(struct kubernetes *kubernetes);

/* Brings the agents to what the API has said, once the loop has nothing more urgent. Cheap if nothing has changed. */
void pods_reconcile(struct kubernetes *kubernetes);

/* Why what the API has said may be incomplete or stale, or NULL. */
const char *pods_problem(const struct pods *pods);
