#include "tiers/tiers.h"

#include <utlist.h>

#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"
#include "tiers/witnesses.h"

void tiers_init(struct tiers *tiers, struct tiers_observer observer) {
    *tiers = (struct tiers){
        .observer = observer, .swarm_agents = DEFAULT_SWARM_AGENTS, .swarm_within = DEFAULT_SWARM_WITHIN};
}

void tiers_expire(struct tiers *tiers, uint64_t now) {
    uint64_t oldest = now > tiers->swarm_within ? now - tiers->swarm_within : 0;
    struct agent *agent, *next_agent;
    struct hold *hold, *next_hold;
    struct incident *incident, *next_incident;

    DL_FOREACH (tiers->agents, agent)
        witnesses_expire(tiers, agent, oldest);
    DL_FOREACH_SAFE (tiers->ended, agent, next_agent) {
        witnesses_expire(tiers, agent, oldest);
        if (!agent->witnesses)
            agent_forget(tiers, agent);
    }
    HASH_ITER (hh, tiers->holds, hold, next_hold) {
        if (hold->lent_until && hold->lent_until <= now)
            hold_lend(hold, hold->tier, 0);
        if (hold->tier == TIER_NONE && !hold->changed)
            hold_forget(tiers, hold);
    }
    DL_FOREACH_SAFE (tiers->incidents, incident, next_incident)
        if (incident_is_over(incident) && !incident->changed)
            incident_forget(tiers, incident);
}

void tiers_release(struct tiers *tiers) {
    while (tiers->agents)
        agent_end(tiers, tiers->agents, 1);
    while (tiers->ended)
        agent_forget(tiers, tiers->ended);
    while (tiers->holds)
        hold_forget(tiers, tiers->holds);
    while (tiers->lockdowns)
        lockdown_forget(tiers, tiers->lockdowns);
    while (tiers->pod_lockdowns)
        lockdown_forget(tiers, tiers->pod_lockdowns);
    while (tiers->incidents)
        incident_forget(tiers, tiers->incidents);
}
