#include "tiers/incidents.h"

#include <inttypes.h>
#include <utlist.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define OVERFLOW_PATTERN "too many incidents"

static const char *const trigger_names[] = {
    [TRIGGER_SIGNAL] = "signal",         [TRIGGER_STORM] = "storm",           [TRIGGER_SWARM] = "swarm",
    [TRIGGER_SLOW_STORM] = "slow-storm", [TRIGGER_DRILL] = "drill",           [TRIGGER_ENFORCEMENT] = "enforcement",
    [TRIGGER_RECORD] = "record",         [TRIGGER_UNCONFINED] = "unconfined", [TRIGGER_STATE] = "state",
};

const char *trigger_name(enum trigger trigger) {
    return trigger_names[trigger];
}

enum trigger trigger_from_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(trigger_names); i++)
        if (text_equal(name, trigger_names[i]))
            return i;
    return TRIGGER_SIGNAL;
}

struct incident *incident_by_id(const struct tiers *tiers, uint64_t id) {
    struct incident *incident;

    HASH_FIND(by_id, tiers->incidents_by_id, &id, sizeof(id), incident);
    return incident;
}

static struct incident *newest_with_key(const struct tiers *tiers, const char *key) {
    struct incident *incident;

    HASH_FIND(by_key, tiers->incidents_by_key, key, strlen(key), incident);
    return incident;
}

struct incident *incident_by_pattern(const struct tiers *tiers, const char *workspace, const char *pattern) {
    cleanup(freep) char *key = format("%s/%s", workspace, pattern);
    struct incident *incident = newest_with_key(tiers, key);

    if (!incident || incident_is_over(incident))
        return NULL;
    /* Storms share a pattern without sharing a cause, so an acknowledged one must not hide the next. */
    bool is_storm = incident->trigger == TRIGGER_STORM || incident->trigger == TRIGGER_SLOW_STORM;
    return is_storm && incident->acknowledged ? NULL : incident;
}

struct incident *incident_restore(struct tiers *tiers, uint64_t id, const char *workspace, const char *pattern) {
    struct incident *incident = allocate(struct incident), *older;

    incident->id = id;
    snprintf(incident->own_id, sizeof(incident->own_id), "%" PRIu64, id);
    incident->key = format("%s/%s", workspace, pattern);
    incident->workspace = text_copy(workspace);
    incident->pattern = text_copy(pattern);
    DL_APPEND(tiers->incidents, incident);
    HASH_ADD(by_id, tiers->incidents_by_id, id, sizeof(id), incident);
    HASH_REPLACE(by_key, tiers->incidents_by_key, key[0], strlen(incident->key), incident, older);
    return incident;
}

struct incident *incident_open(struct tiers *tiers, const char *workspace, const char *pattern, enum trigger trigger) {
    if (HASH_CNT(by_id, tiers->incidents_by_id) >= MAX_INCIDENTS) {
        struct incident *overflow = incident_by_pattern(tiers, workspace, OVERFLOW_PATTERN);
        if (overflow)
            return overflow;
        pattern = OVERFLOW_PATTERN;
    }
    struct incident *incident = incident_restore(tiers, ++tiers->last_incident_id, workspace, pattern);
    incident->trigger = trigger;
    incident->changed = true;
    return incident;
}

void incident_without_agents(struct tiers *tiers, const char *workspace, enum trigger trigger, const char *pattern,
                             const char *reason) {
    struct incident *incident =
        incident_by_pattern(tiers, workspace, pattern) ?: incident_open(tiers, workspace, pattern, trigger);

    incident->changed = true;
    if (incident->count++ > 0)
        return;
    incident->reason = text_copy(reason);
    tiers->observer.incident_changed(tiers->observer.context, incident, true);
}

bool incident_add_agent(struct incident *incident, const char *name) {
    if (incident->agent_count >= MAX_AGENTS)
        return false;
    for (size_t i = 0; i < incident->agent_count; i++)
        if (text_equal(incident->agents[i], name))
            return false;
    *array_append(incident->agents, incident->agent_count) = text_copy(name);
    return true;
}

void incident_add_move(struct incident *incident, const char *name, enum tier from, enum tier to) {
    incident->changed = true;
    for (size_t i = 0; i < incident->move_count; i++) {
        if (text_equal(incident->moves[i].agent, name)) {
            incident->moves[i].to = tier_lower(incident->moves[i].to, to);
            return;
        }
    }
    if (incident->move_count < MAX_AGENTS)
        *array_append(incident->moves, incident->move_count) = (struct move){text_copy(name), from, to};
}

void incident_refer(struct incident **reference, struct incident *incident) {
    struct incident *earlier = *reference;

    *reference = incident;
    if (incident)
        incident->references++;
    if (earlier && --earlier->references == 0)
        earlier->changed = true;
}

void incident_merge(struct tiers *tiers, struct incident *from, struct incident *into) {
    struct agent *agent;

    DL_FOREACH (tiers->agents, agent) {
        if (agent->incident == from) {
            incident_refer(&agent->incident, into);
            agent->changed = true;
        }
    }
    for (struct hold *hold = tiers->holds; hold; hold = hold->hh.next) {
        if (hold->incident == from) {
            incident_refer(&hold->incident, into);
            hold->changed = true;
        }
    }
    for (size_t i = 0; i < from->agent_count; i++)
        incident_add_agent(into, from->agents[i]);
    into->count += from->count;
    into->changed = true;
    incident_acknowledge(from);
}

void incident_acknowledge(struct incident *incident) {
    incident->acknowledged = true;
    incident->changed = true;
}

bool incident_is_over(const struct incident *incident) {
    return incident->acknowledged && incident->references == 0;
}

void incident_forget(struct tiers *tiers, struct incident *incident) {
    DL_DELETE(tiers->incidents, incident);
    HASH_DELETE(by_id, tiers->incidents_by_id, incident);
    if (newest_with_key(tiers, incident->key) == incident)
        HASH_DELETE(by_key, tiers->incidents_by_key, incident);
    for (size_t i = 0; i < incident->agent_count; i++)
        free(incident->agents[i]);
    free(incident->agents);
    for (size_t i = 0; i < incident->move_count; i++)
        free(incident->moves[i].agent);
    free(incident->moves);
    free(incident->reason);
    free(incident->shared_id);
    free(incident->key);
    free(incident->workspace);
    free(incident->pattern);
    free(incident);
}
