#pragma once

#include "tiers/tiers.h"

const char *trigger_name(enum trigger trigger);
enum trigger trigger_from_name(const char *name);

/* As people see it. */
static inline const char *incident_id(const struct incident *incident) {
    return incident->shared_id ?: incident->own_id;
}

/* Each returns NULL if there is none. */
struct incident *incident_by_id(const struct tiers *tiers, uint64_t id);
struct incident *incident_by_pattern(const struct tiers *tiers, const char *workspace, const char *pattern);

/* Past MAX_INCIDENTS, returns the one incident that takes all the rest of a workspace. */
struct incident *incident_open(struct tiers *tiers, const char *workspace, const char *pattern, enum trigger trigger);
struct incident *incident_restore(struct tiers *tiers, uint64_t id, const char *workspace, const char *pattern);

/* For a fault that is no agent's. If it comes again it adds to the count of its incident, until that is acknowledged.
 */
void incident_without_agents(struct tiers *tiers, const char *workspace, enum trigger trigger, const char *pattern,
                             const char *reason);

/* Whether the name was new to it. */
bool incident_add_agent(struct incident *incident, const char *name);

void incident_add_move(struct incident *incident, const char *name, enum tier from, enum tier to);

/* Points a hold's or an agent's reference at `incident`, which may be NULL. */
void incident_refer(struct incident **reference, struct incident *incident);

/* Moves the agents and holds of one incident to another, which leaves the first one over. */
void incident_merge(struct tiers *tiers, struct incident *from, struct incident *into);

void incident_acknowledge(struct incident *incident);
bool incident_is_over(const struct incident *incident);
void incident_forget(struct tiers *tiers, struct incident *incident);
