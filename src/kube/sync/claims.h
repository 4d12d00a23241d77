#pragma once

/* One notification for the cluster: which incidents share an alert, which node sends it, and who does if that fails. */

#include "kube/sync/shared_incidents.h"

#define CLAIM_GATHER (1500 * MILLISECOND) /* in which incidents with one cause find each other */
#define CLAIM_LENGTH MINUTE               /* at first; a renewal lasts as long again as the incident has */
#define CLAIM_PATIENCE (30 * SECOND)      /* with the API, before a node alerts by itself */

/* Puts in `patch` the `alert` or the `partOf` that the object needs. Returns how long that may wait. */
uint64_t claim_add(struct shared_incident *shared, json_object *patch);

/* Notifies if this node has the claim, or has waited for the API long enough. */
void claim_notify(struct shared_incident *shared);

/* Whether this node has raised it, and nobody has been told. */
static inline bool claim_is_owed(const struct shared_incident *shared) {
    return shared->raised_at && !shared->posted;
}
