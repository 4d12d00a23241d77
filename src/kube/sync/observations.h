#pragma once

/* What this node's pods have to say in an incident's list of witnesses, and whether it is worth a write. */

#include "kube/sync/reporters.h"
#include "kube/sync/shared_incidents.h"

struct pod_observation {
    json_object *witness; /* as the API gets it */
    bool has_joined;      /* the incident has taken the pod in */
    /* So that the next daemon can still make it fall, once. */
    uint32_t target;
    uint16_t epoch;
    bool is_counted, is_spent;
};

/* The first returns NULL if there is none, and the second adds one then. */
struct pod_observation *observation_find(const struct shared_incident *shared, const struct agent *agent);
struct pod_observation *observation_of(struct shared_incident *shared, const struct agent *agent);

void observation_witnessed(struct shared_incident *shared, const struct witness *witness);
void observation_fell(struct correlator *correlator, const struct agent *agent, enum tier from,
                      const struct incident *incident);
void observation_ended(struct correlator *correlator, const struct agent *agent);

/* Forgets those from `time` or before, and wakes the work item when the rest have lapsed. */
void observations_forget(struct shared_incident *shared, uint64_t time);

/* Puts in `patch` the witnesses and the swarmUntil that the object lacks. Returns how long that may wait. */
uint64_t observations_add(struct shared_incident *shared, json_object *patch);

void observations_save(const struct shared_incident *shared, json_object *state);
void observations_restore(struct shared_incident *shared, json_object *state);
