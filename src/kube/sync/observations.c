#include "kube/sync/observations.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/sync/stand_ins.h"
#include "tiers/agents.h"

struct pod_observation *observation_find(const struct shared_incident *shared, const struct agent *agent) {
    for (size_t i = 0; i < shared->observation_count; i++)
        if (field_is(shared->observations[i].witness, "uid", agent->pod_uid))
            return &shared->observations[i];
    return NULL;
}

struct pod_observation *observation_of(struct shared_incident *shared, const struct agent *agent) {
    const struct correlator *correlator = shared->work.correlator;
    struct pod_observation *observation = observation_find(shared, agent);

    if (observation)
        return observation;
    if (shared->observation_count == MAX_LISTED) {
        json_object_put(shared->observations[0].witness);
        memmove(shared->observations, shared->observations + 1, --shared->observation_count * sizeof(*observation));
    }
    json_object *witness = must(json_object_new_object());
    json_set_text(witness, "agent", agent->name);
    json_set_text(witness, "uid", agent->pod_uid);
    json_set_text(witness, "workload", agent->workload);
    json_set_text(witness, "node", correlator->settings.node);
    field_set_time(witness, "time", correlator->now);
    field_set_time(witness, "started", wall_of(correlator, agent->started_at));
    field_set_time(witness, "ended", wall_of(correlator, agent->ended_at));
    observation = array_append(shared->observations, shared->observation_count);
    observation->witness = witness;
    return observation;
}

void observation_witnessed(struct shared_incident *shared, const struct witness *witness) {
    struct pod_observation *observation = observation_of(shared, witness->agent);

    field_set_time(observation->witness, "time", wall_of(shared->work.correlator, witness->at));
    json_set_flag(observation->witness, "unlisted", true);
    observation->target = witness->targets[0];
    observation->epoch = witness->agent->epoch;
    observation->is_counted = witness->counted;
    observation->is_spent = witness->spent;
}

void observation_fell(struct correlator *correlator, const struct agent *agent, enum tier from,
                      const struct incident *incident) {
    struct shared_incident *shared = shared_incident_of(correlator, incident);
    struct pod_observation *observation = shared ? observation_find(shared, agent) : NULL;

    if (!observation)
        return;
    if (!json_text(observation->witness, "from"))
        field_set_tier(observation->witness, "from", from);
    field_set_tier(observation->witness, "to", agent_own_tier(agent));
    work_item_wake(&shared->work);
}

void observation_ended(struct correlator *correlator, const struct agent *agent) {
    for_each_work_item (correlator, WORK_ITEM_INCIDENT, struct shared_incident, shared) {
        struct pod_observation *observation = observation_find(shared, agent);

        if (observation) {
            field_set_time(observation->witness, "ended", wall_of(correlator, agent->ended_at));
            work_item_wake(&shared->work);
        }
    }
}

void observations_forget(struct shared_incident *shared, uint64_t time) {
    size_t kept = 0;

    for (size_t i = 0; i < shared->observation_count; i++) {
        uint64_t own = field_time(shared->observations[i].witness, "time");

        if (own <= time) {
            json_object_put(shared->observations[i].witness);
            continue;
        }
        work_item_due(&shared->work, own + shared->work.correlator->tiers->swarm_within);
        shared->observations[kept++] = shared->observations[i];
    }
    shared->observation_count = kept;
    if (!kept)
        free(take_ptr(shared->observations));
}

/* A later refusal only puts off a lapse, so it is not written until that is near. */
static bool is_near(struct work_item *work, uint64_t lapse) {
    return work_item_due(work, lapse - work->correlator->tiers->swarm_within / 10);
}

static uint64_t update(struct work_item *work, struct reporter *listed, struct reporter own, bool is_swarming) {
    uint64_t within = work->correlator->tiers->swarm_within, spread = NEVER;
    const char *to = json_text(own.witness, "to");

    if (to && !field_is(listed->witness, "to", to))
        spread = SPREAD_URGENT;
    if (!is_swarming && own.counts &&
        (!listed->counts || (own.ended != NEVER && listed->ended == NEVER) ||
         (own.time > listed->time && is_near(work, listed->time + within))))
        spread = SPREAD_URGENT;
    if (spread != NEVER)
        *listed = own;
    return spread;
}

uint64_t observations_add(struct shared_incident *shared, json_object *patch) {
    struct work_item *work = &shared->work;
    const struct correlator *correlator = work->correlator;
    uint64_t within = correlator->tiers->swarm_within, shown = field_time(work->spec, "swarmUntil");
    uint64_t oldest = correlator->now - within, spread = NEVER, latest = 0;
    unsigned enough = MIN(correlator->tiers->swarm_agents, MAX_LISTED);
    bool is_swarming = shared->swarm_until > correlator->now, is_confirmed = *shared->id || shared->raised_at;
    struct reporters reporters = {.limit = MAX(enough, MIN_LISTED)};

    if (!shared->observation_count)
        return NEVER;
    for (size_t i = 0; i < witnesses_count(work->spec); i++)
        reporters.entries[reporters.count++] = reporter(witnesses_at(work->spec, i), oldest);
    for (size_t i = 0; i < shared->observation_count; i++) {
        struct reporter own = reporter(shared->observations[i].witness, oldest),
                        *listed = reporters_find(&reporters, own);
        uint64_t wait = NEVER;

        if (listed)
            wait = update(work, listed, own, is_swarming);
        else if (!is_swarming && reporters_add_to_swarm(&reporters, own))
            wait = SPREAD_URGENT;
        else if (is_confirmed && shared->observations[i].has_joined && reporters_add(&reporters, own))
            wait = SPREAD_SOON;
        spread = MIN(spread, wait);
        latest = MAX(latest, own.counts ? own.time : 0);
    }
    if (spread != NEVER)
        json_object_object_add(patch, "witnesses", reporters_array(&reporters));

    uint64_t until = 0;
    if (!is_swarming && reporters_swarm_size(&reporters) >= enough)
        until = reporters_latest(&reporters) + within;
    else if (is_swarming && shared->raised_at && !shown)
        until = shared->swarm_until; /* of the object that this one replaces */
    else if (is_swarming && shown && latest + within > shown && is_near(work, shown))
        until = latest + within;
    field_set_time(patch, "swarmUntil", until);
    return until ? MIN(spread, is_swarming ? SPREAD_SOON : SPREAD_URGENT) : spread;
}

void observations_save(const struct shared_incident *shared, json_object *state) {
    json_object *all = must(json_object_new_array());

    for (size_t i = 0; i < shared->observation_count; i++) {
        const struct pod_observation *observation = &shared->observations[i];
        json_object *one = must(json_object_new_object());

        json_object_object_add(one, "witness", json_object_get(observation->witness));
        json_set_flag(one, "joined", observation->has_joined);
        json_set_number(one, "target", observation->target);
        json_set_number(one, "epoch", observation->epoch);
        json_set_flag(one, "counted", observation->is_counted);
        json_set_flag(one, "spent", observation->is_spent);
        json_object_array_add(all, one);
    }
    json_object_object_add(state, "testimonies", all);
}

/* Other nodes count on the pod, so `tiers` must remember its refusal too. */
static void remind(const struct shared_incident *shared, const struct pod_observation *observation) {
    const struct correlator *correlator = shared->work.correlator;
    json_object *said = observation->witness;
    struct agent *agent = agent_find(correlator->tiers, shared->work.namespace, json_text(said, "agent") ?: "");
    uint64_t at = boot_of(correlator, field_time(said, "time"));

    if (!agent || !at || !json_flag(said, "unlisted") || !field_is(said, "uid", agent->pod_uid) ||
        agent->epoch != observation->epoch)
        return;
    struct witness *witness = witness_note(correlator->tiers, agent, shared->pattern, observation->target, at);
    witness->counted = observation->is_counted;
    witness->spent = observation->is_spent;
}

void observations_restore(struct shared_incident *shared, json_object *state) {
    json_object *all = json_list(state, "testimonies");

    for_each_element (all, one) {
        struct pod_observation *observation = array_append(shared->observations, shared->observation_count);

        *observation = (struct pod_observation){
            .witness = json_object_get(json_object_object_get(one, "witness")),
            .has_joined = json_flag(one, "joined"),
            .target = json_number(one, "target"),
            .epoch = json_number(one, "epoch"),
            .is_counted = json_flag(one, "counted"),
            .is_spent = json_flag(one, "spent"),
        };
        remind(shared, observation);
    }
}
