#include "tiers/signals.h"

#include <utlist.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/witnesses.h"

#define STORM_PATTERN "many refused targets"
#define SLOW_STORM_PATTERN "many refused targets, slowly"
#define SLOW_STORM_WITHIN (10 * MINUTE)

/* The incident that the agent's later signals join, if it has one. */
static struct incident *current_incident(const struct tiers *tiers, const struct agent *agent) {
    const struct hold *hold = hold_find(tiers, agent->workspace, agent->workload);

    if (hold && hold->incident)
        return hold->incident;
    /* The alert of a slow storm says that nobody fell, so a drop needs one of its own. */
    if (!agent->incident || agent->incident->acknowledged || agent->incident->trigger == TRIGGER_SLOW_STORM)
        return NULL;
    return agent->incident;
}

/* Whether that is news. */
static bool join(const struct tiers *tiers, struct incident *incident, struct agent *agent, const char *reason) {
    if (incident->count == 0)
        incident->reason = text_copy(reason);
    incident->count++;
    incident->changed = true;
    if (agent->incident == incident)
        return false;
    if (!agent->ended_at) {
        incident_refer(&agent->incident, incident);
        agent->changed = true;
    }
    tell_of_pod(tiers, agent, joined, agent, incident);
    return incident_add_agent(incident, agent->name);
}

static void fall(struct tiers *tiers, struct agent *agent, enum tier to, const char *pattern, const struct cause *cause,
                 uint64_t at) {
    free(agent->fell_for[to]);
    agent->fell_for[to] = text_copy(pattern);
    agent_lower(tiers, agent, to, cause, at);
}

/* The hooks ask this too, but a refusal that waited in the ring is older than the excuse. */
static bool is_excused(const struct agent *agent, uint32_t target) {
    for (size_t i = 0; i < MAX_EXCUSED_TARGETS; i++)
        if (agent->excused[i] == target)
            return true;
    return false;
}

static void excuse_target(struct agent *agent, uint32_t target) {
    agent->excused[agent->excused_count++ % MAX_EXCUSED_TARGETS] = target;
}

static struct incident *incident_for(struct tiers *tiers, const struct agent *agent, const char *pattern,
                                     enum trigger trigger) {
    struct incident *incident = current_incident(tiers, agent) ?: incident_by_pattern(tiers, agent->workspace, pattern);

    return incident ?: incident_open(tiers, agent->workspace, pattern, trigger);
}

/*
 * Under a lockdown the hooks find no tier to take. The signal costs one of those that a lift gives back, also if the
 * lift has come first.
 */
static enum tier tier_after(struct agent *agent, const struct observation *observation) {
    bool was_locked = agent->locked_from != TIER_NONE || observation->in_practice;

    if (observation->dropped_to != TIER_NONE || !was_locked || agent_own_tier(agent) == TIER_PRACTICE ||
        is_excused(agent, observation->target))
        return observation->dropped_to;
    excuse_target(agent, observation->target);
    return agent_own_tier(agent) - 1;
}

static void observe_signal(struct tiers *tiers, struct agent *agent, const struct observation *observation) {
    bool storm = observation->signal == SIGNAL_STORM;
    const char *pattern = storm ? STORM_PATTERN : observation->pattern;
    struct incident *incident = incident_for(tiers, agent, pattern, storm ? TRIGGER_STORM : TRIGGER_SIGNAL);
    bool opened = incident->count == 0;
    bool news = join(tiers, incident, agent, observation->reason);

    /* A drop from before the latest promotion has been overruled by a person. */
    enum tier to = observation->epoch == agent->epoch ? tier_after(agent, observation) : TIER_NONE;
    if (to != TIER_NONE)
        fall(tiers, agent, to, pattern,
             &(struct cause){.by = "kernel", .reason = observation->reason, .incident = incident}, observation->at);
    for (struct witness *witness = agent->witnesses; storm && witness; witness = witness->hh.next)
        witness->spent |= witness->at + agent->storm_within >= observation->at;
    agent->witnesses_changed |= storm;
    if (news)
        tiers->observer.incident_changed(tiers->observer.context, incident, opened);
}

/* Notes the target, and returns whether that makes a slow storm. */
static bool count_slowly(struct agent *agent, const struct observation *observation) {
    struct refused_target *refused = agent->refused, *oldest = &refused[SLOW_STORM_TARGETS - 1], *place = refused;

    while (place < oldest && place->id && place->id != observation->target)
        place++;
    memmove(refused + 1, refused, (place - refused) * sizeof(*refused));
    refused[0] = (struct refused_target){observation->at, observation->target};
    return oldest->id && oldest->at + SLOW_STORM_WITHIN >= observation->at;
}

static void observe_slow_storm(struct tiers *tiers, struct agent *agent) {
    struct incident *incident = incident_for(tiers, agent, SLOW_STORM_PATTERN, TRIGGER_SLOW_STORM);
    cleanup(freep) char *reason =
        format("%d distinct targets refused within %d minutes", SLOW_STORM_TARGETS, (int)(SLOW_STORM_WITHIN / MINUTE));
    bool opened = incident->count == 0;

    memset(agent->refused, 0, sizeof(agent->refused));
    if (join(tiers, incident, agent, reason))
        tiers->observer.incident_changed(tiers->observer.context, incident, opened);
}

/* Goes by when the refusals were made, so that reading them late or twice costs an agent no more. */
static bool has_paid(const struct witness *witness, const struct observation *observation) {
    const struct agent *agent = witness->agent;

    for (size_t i = 0; i < COUNT_OF(agent->fell_for); i++)
        if (agent->fell_for[i] && text_equal(agent->fell_for[i], observation->pattern))
            return true;
    if (witness->spent || !agent->lowered_at)
        return witness->spent;
    uint64_t settled_at = agent->lowered_at + agent->settle;
    return observation->at < settled_at || (witness->at >= agent->lowered_at && witness->at < settled_at);
}

/* Agents that scan the same range make a swarm of every address in it, and that must stay one alert. */
static struct incident *shared_incident(const struct tiers *tiers, const struct pattern *swarm,
                                        const struct observation *observation) {
    struct incident *best = NULL;
    const struct witness *witness;
    bool all_have_one = true;

    DL_FOREACH (swarm->witnesses, witness) {
        struct incident *incident = current_incident(tiers, witness->agent);

        all_have_one &= incident != NULL;
        if (!incident || (best && incident->acknowledged))
            continue;
        bool same_cause = witness->spent || (incident->trigger != TRIGGER_SIGNAL && has_paid(witness, observation));
        if (same_cause && !incident->acknowledged)
            return incident;
        best = incident;
    }
    return all_have_one ? best : NULL;
}

static struct incident *swarm_incident(struct tiers *tiers, const struct pattern *swarm,
                                       const struct observation *observation) {
    const char *workspace = swarm->witnesses->agent->workspace;
    struct incident *incident = incident_by_id(tiers, swarm->incident_id);

    if (incident && !incident_is_over(incident))
        return incident;
    incident =
        incident_by_pattern(tiers, workspace, observation->pattern) ?: shared_incident(tiers, swarm, observation);
    return incident ?: incident_open(tiers, workspace, observation->pattern, TRIGGER_SWARM);
}

static void excuse(struct agent *agent, const struct witness *witness) {
    for (int i = 0; i < TARGETS_PER_WITNESS && witness->targets[i]; i++)
        excuse_target(agent, witness->targets[i]);
}

/* Deals with the witnesses from `first` up to `end`. */
static void take_into_swarm(struct tiers *tiers, struct witness *first, const struct witness *end,
                            struct incident *incident, const struct observation *observation, uint64_t now) {
    cleanup(freep) char *reason = format("swarm: %s", observation->pattern);
    struct cause cause = {.by = "daemon", .reason = reason, .incident = incident};
    bool opened = incident->count == 0;
    bool news = incident->trigger != TRIGGER_SWARM && text_equal(incident->pattern, observation->pattern);

    if (news)
        incident->trigger = TRIGGER_SWARM;
    for (struct witness *witness = first; witness != end; witness = witness->next) {
        struct agent *agent = witness->agent;

        if (take_value(witness->counted, true))
            continue;
        agent->witnesses_changed = true;
        if (!witness->spent || agent->incident != incident)
            news |= join(tiers, incident, agent, reason);
        if (agent_own_tier(agent) > TIER_PRACTICE && !agent->swarm_only_alerts && !has_paid(witness, observation)) {
            excuse(agent, witness);
            fall(tiers, agent, agent_own_tier(agent) - 1, observation->pattern, &cause, now);
        }
        tell_of_pod(tiers, agent, witnessed, witness, observation->pattern);
    }
    incident->changed = true;
    if (news)
        tiers->observer.incident_changed(tiers->observer.context, incident, opened);
}

static void observe_swarm(struct tiers *tiers, struct witness *newest, const struct observation *observation,
                          uint64_t now) {
    struct pattern *swarm = newest->pattern;
    struct incident *incident = swarm_incident(tiers, swarm, observation);
    /* A latecomer is the only witness left to deal with, and the last of the list. */
    struct witness *uncounted = swarm->incident_id ? newest : swarm->witnesses;

    swarm->incident_id = incident->id;
    take_into_swarm(tiers, uncounted, NULL, incident, observation, now);
}

void tiers_join_swarm(struct tiers *tiers, struct witness *witness, const char *pattern, struct incident *incident,
                      uint64_t formed_at, uint64_t now) {
    incident = incident ?: incident_for(tiers, witness->agent, pattern, TRIGGER_SWARM);
    take_into_swarm(tiers, witness, witness->next, incident, &(struct observation){.at = formed_at, .pattern = pattern},
                    now);
}

void tiers_observe(struct tiers *tiers, struct agent *agent, const struct observation *observation, uint64_t now) {
    agent_expire_loan(tiers, agent, observation->at);
    if (agent->is_drill) {
        if (observation->dropped_to != TIER_NONE)
            agent_lower(tiers, agent, observation->dropped_to, &(struct cause){"kernel", .reason = observation->reason},
                        observation->at);
        return;
    }
    if (observation->signal != SIGNAL_NONE)
        observe_signal(tiers, agent, observation);
    if (!observation->unlisted || observation->epoch != agent->epoch)
        return;

    struct witness *witness = witness_note(tiers, agent, observation->pattern, observation->target, observation->at);
    struct pattern *pattern = witness->pattern;
    if (!witness->spent && (observation->spent || is_excused(agent, observation->target)))
        witness->spent = agent->witnesses_changed = true;
    if (!witness->counted && (pattern->incident_id || pattern->witness_count >= tiers->swarm_agents))
        observe_swarm(tiers, witness, observation, now);
    if (!witness->told_at || witness->at >= witness->told_at + SECOND) {
        witness->told_at = witness->at;
        tell_of_pod(tiers, agent, witnessed, witness, observation->pattern);
    }
    if (!observation->spent && count_slowly(agent, observation))
        observe_slow_storm(tiers, agent);
}
