#include "kube/testimony.h"

#include <sys/param.h>

#include "base/memory.h"
#include "kube/fields.h"
#include "kube/stand_ins.h"
#include "tiers/agents.h"

struct testimony *testimony_find(const struct shared_incident *shared, const struct agent *agent) {
    for (size_t i = 0; i < shared->testimony_count; i++)
        if (field_is(shared->testimonies[i].witness, "uid", agent->pod_uid))
            return &shared->testimonies[i];
    return NULL;
}

struct testimony *testimony_of(struct shared_incident *shared, const struct agent *agent) {
    const struct correlator *correlator = shared->errand.correlator;
    struct testimony *testimony = testimony_find(shared, agent);

    if (testimony)
        return testimony;
    if (shared->testimony_count == MAX_LISTED) {
        json_object_put(shared->testimonies[0].witness);
        memmove(shared->testimonies, shared->testimonies + 1, --shared->testimony_count * sizeof(*testimony));
    }
    json_object *witness = must(json_object_new_object());
    json_set_text(witness, "agent", agent->name);
    json_set_text(witness, "uid", agent->pod_uid);
    json_set_text(witness, "workload", agent->workload);
    json_set_text(witness, "node", correlator->settings.node);
    field_set_time(witness, "time", correlator->now);
    field_set_time(witness, "started", wall_of(correlator, agent->started_at));
    field_set_time(witness, "ended", wall_of(correlator, agent->ended_at));
    testimony = array_append(shared->testimonies, shared->testimony_count);
    testimony->witness = witness;
    return testimony;
}

void testimony_witnessed(struct shared_incident *shared, const struct witness *witness) {
    struct testimony *testimony = testimony_of(shared, witness->agent);

    field_set_time(testimony->witness, "time", wall_of(shared->errand.correlator, witness->at));
    json_set_flag(testimony->witness, "unlisted", true);
    testimony->target = witness->targets[0];
    testimony->epoch = witness->agent->epoch;
    testimony->is_counted = witness->counted;
    testimony->is_spent = witness->spent;
}

void testimony_fell(struct correlator *correlator, const struct agent *agent, enum tier from,
                    const struct incident *incident) {
    struct shared_incident *shared = shared_incident_of(correlator, incident);
    struct testimony *testimony = shared ? testimony_find(shared, agent) : NULL;

    if (!testimony)
        return;
    if (!json_text(testimony->witness, "from"))
        field_set_tier(testimony->witness, "from", from);
    field_set_tier(testimony->witness, "to", agent_own_tier(agent));
    errand_wake(&shared->errand);
}

void testimony_ended(struct correlator *correlator, const struct agent *agent) {
    for_each_errand (correlator, ERRAND_INCIDENT, struct shared_incident, shared) {
        struct testimony *testimony = testimony_find(shared, agent);

        if (testimony) {
            field_set_time(testimony->witness, "ended", wall_of(correlator, agent->ended_at));
            errand_wake(&shared->errand);
        }
    }
}

void testimonies_forget(struct shared_incident *shared, uint64_t time) {
    size_t kept = 0;

    for (size_t i = 0; i < shared->testimony_count; i++) {
        uint64_t own = field_time(shared->testimonies[i].witness, "time");

        if (own <= time) {
            json_object_put(shared->testimonies[i].witness);
            continue;
        }
        errand_due(&shared->errand, own + shared->errand.correlator->tiers->swarm_within);
        shared->testimonies[kept++] = shared->testimonies[i];
    }
    shared->testimony_count = kept;
    if (!kept)
        free(take_ptr(shared->testimonies));
}

/* A later refusal only puts off a lapse, so it is not written until that is near. */
static bool is_near(struct errand *errand, uint64_t lapse) {
    return errand_due(errand, lapse - errand->correlator->tiers->swarm_within / 10);
}

static uint64_t update(struct errand *errand, struct roll_entry *listed, struct roll_entry own, bool is_swarming) {
    uint64_t within = errand->correlator->tiers->swarm_within, spread = NEVER;
    const char *to = json_text(own.witness, "to");

    if (to && !field_is(listed->witness, "to", to))
        spread = SPREAD_URGENT;
    if (!is_swarming && own.counts &&
        (!listed->counts || (own.ended != NEVER && listed->ended == NEVER) ||
         (own.time > listed->time && is_near(errand, listed->time + within))))
        spread = SPREAD_URGENT;
    if (spread != NEVER)
        *listed = own;
    return spread;
}

uint64_t testimonies_add(struct shared_incident *shared, json_object *patch) {
    struct errand *errand = &shared->errand;
    const struct correlator *correlator = errand->correlator;
    uint64_t within = correlator->tiers->swarm_within, shown = field_time(errand->spec, "swarmUntil");
    uint64_t oldest = correlator->now - within, spread = NEVER, latest = 0;
    unsigned enough = MIN(correlator->tiers->swarm_agents, MAX_LISTED);
    bool is_swarming = shared->swarm_until > correlator->now, is_confirmed = *shared->id || shared->raised_at;
    struct roll roll = {.limit = MAX(enough, MIN_LISTED)};

    if (!shared->testimony_count)
        return NEVER;
    for (size_t i = 0; i < witnesses_count(errand->spec); i++)
        roll.entries[roll.count++] = roll_entry(witnesses_at(errand->spec, i), oldest);
    for (size_t i = 0; i < shared->testimony_count; i++) {
        struct roll_entry own = roll_entry(shared->testimonies[i].witness, oldest), *listed = roll_find(&roll, own);
        uint64_t wait = NEVER;

        if (listed)
            wait = update(errand, listed, own, is_swarming);
        else if (!is_swarming && roll_add_to_swarm(&roll, own))
            wait = SPREAD_URGENT;
        else if (is_confirmed && shared->testimonies[i].has_joined && roll_add(&roll, own))
            wait = SPREAD_SOON;
        spread = MIN(spread, wait);
        latest = MAX(latest, own.counts ? own.time : 0);
    }
    if (spread != NEVER)
        json_object_object_add(patch, "witnesses", roll_array(&roll));

    uint64_t until = 0;
    if (!is_swarming && roll_swarm_size(&roll) >= enough)
        until = roll_latest(&roll) + within;
    else if (is_swarming && shared->raised_at && !shown)
        until = shared->swarm_until; /* of the object that this one replaces */
    else if (is_swarming && shown && latest + within > shown && is_near(errand, shown))
        until = latest + within;
    field_set_time(patch, "swarmUntil", until);
    return until ? MIN(spread, is_swarming ? SPREAD_SOON : SPREAD_URGENT) : spread;
}

void testimonies_save(const struct shared_incident *shared, json_object *state) {
    json_object *all = must(json_object_new_array());

    for (size_t i = 0; i < shared->testimony_count; i++) {
        const struct testimony *testimony = &shared->testimonies[i];
        json_object *one = must(json_object_new_object());

        json_object_object_add(one, "witness", json_object_get(testimony->witness));
        json_set_flag(one, "joined", testimony->has_joined);
        json_set_number(one, "target", testimony->target);
        json_set_number(one, "epoch", testimony->epoch);
        json_set_flag(one, "counted", testimony->is_counted);
        json_set_flag(one, "spent", testimony->is_spent);
        json_object_array_add(all, one);
    }
    json_object_object_add(state, "testimonies", all);
}

/* Other nodes count on the pod, so `tiers` must remember its refusal too. */
static void remind(const struct shared_incident *shared, const struct testimony *testimony) {
    const struct correlator *correlator = shared->errand.correlator;
    json_object *said = testimony->witness;
    struct agent *agent = agent_find(correlator->tiers, shared->errand.namespace, json_text(said, "agent") ?: "");
    uint64_t at = boot_of(correlator, field_time(said, "time"));

    if (!agent || !at || !json_flag(said, "unlisted") || !field_is(said, "uid", agent->pod_uid) ||
        agent->epoch != testimony->epoch)
        return;
    struct witness *witness = witness_note(correlator->tiers, agent, shared->pattern, testimony->target, at);
    witness->counted = testimony->is_counted;
    witness->spent = testimony->is_spent;
}

void testimonies_restore(struct shared_incident *shared, json_object *state) {
    json_object *all = json_field(state, "testimonies", json_type_array);

    for (size_t i = 0; all && i < json_object_array_length(all); i++) {
        json_object *one = json_object_array_get_idx(all, i);
        struct testimony *testimony = array_append(shared->testimonies, shared->testimony_count);

        *testimony = (struct testimony){
            .witness = json_object_get(json_object_object_get(one, "witness")),
            .has_joined = json_flag(one, "joined"),
            .target = json_number(one, "target"),
            .epoch = json_number(one, "epoch"),
            .is_counted = json_flag(one, "counted"),
            .is_spent = json_flag(one, "spent"),
        };
        remind(shared, testimony);
    }
}
