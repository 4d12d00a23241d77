#pragma once

/*
 * The object of one pattern in one namespace. It gathers witnesses until a signal or a swarm confirms it. From then on
 * every node watches it, and each node that it concerns has an incident of its own in `tiers` that stands for it.
 */

#include "kube/sync/work_item.h"
#include "tiers/witnesses.h"

#define MAX_SHARED_PATTERNS 50 /* for one agent in one swarm's window: to keep that up is a slow storm */

struct shared_incident {
    struct work_item work;
    char *pattern;                  /* as this node's agents have it; NULL until one of them or the object shows it */
    char id[KUBE_INCIDENT_ID_SIZE]; /* of the confirmed object, or empty */
    uint64_t local_id;              /* of the incident in `tiers`, or 0 */
    uint64_t raised_at;             /* when that one opened here, until the API has it */
    uint64_t swarm_until;
    struct pod_observation *observations;
    size_t observation_count;
    char *posted; /* the id under which this node has notified, or NULL */
    int64_t posted_generation, reviewed_generation;
};

extern const struct work_item_kind shared_incident_kind;

void shared_incident_join(struct correlator *correlator, const struct agent *agent, struct incident *incident);
void shared_incident_witness(struct correlator *correlator, const struct witness *witness, const char *pattern);
void shared_incidents_wake(struct correlator *correlator, const char *namespace);

/* The one whose alert it shares, which may be itself. NULL if that is unknown or gone. Takes a NULL `id`. */
struct shared_incident *shared_incident_root(const struct correlator *correlator, const char *namespace,
                                             const char *id);
struct shared_incident *shared_incident_own_root(const struct shared_incident *shared);

bool shared_incident_is_acknowledged(const struct shared_incident *shared);

/* It is acknowledged, and no hold names it. */
bool shared_incident_is_over(const struct shared_incident *shared);

/* Returns the one for which that incident of `tiers` stands in, or NULL. */
static inline struct shared_incident *shared_incident_of(const struct correlator *correlator,
                                                         const struct incident *incident) {
    for_each_work_item (correlator, WORK_ITEM_INCIDENT, struct shared_incident, shared) {
        if (shared->local_id == incident->id)
            return shared;
    }
    return NULL;
}
