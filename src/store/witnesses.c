#include "store/witnesses.h"

#include <errno.h>
#include <utlist.h>

#include "base/json.h"
#include "base/log.h"
#include "store/database.h"
#include "tiers/agents.h"
#include "tiers/witnesses.h"

#define MAX_STORED_WITNESSES 32U /* of an agent, the newest: each refusal rewrites them all */

static json_object *witness_object(const struct witness *witness) {
    json_object *object = must(json_object_new_object()), *targets = must(json_object_new_array());

    json_set_text(object, "pattern", witness->pattern->key + strlen(witness->agent->workspace) + 1);
    json_set_number(object, "at", witness->at);
    json_set_number(object, "incident", witness->pattern->incident_id);
    json_set_flag(object, "spent", witness->spent);
    json_set_flag(object, "counted", witness->counted);
    for (int i = 0; i < TARGETS_PER_WITNESS && witness->targets[i]; i++)
        json_object_array_add(targets, json_object_new_int64(witness->targets[i]));
    json_object_object_add(object, "targets", targets);
    return object;
}

/* One row an agent, so that a storm costs one write. It has what a swarm needs to know once the agent has ended. */
static void put_agent(struct store *store, const struct agent *agent, const char *boot_id, uint64_t now) {
    scoped_json *state = must(json_object_new_object());
    json_object *list = must(json_object_new_array());
    unsigned left = HASH_COUNT(agent->witnesses);

    for (const struct witness *witness = agent->witnesses; witness; witness = witness->hh.next)
        if (left-- <= MAX_STORED_WITNESSES)
            json_object_array_add(list, witness_object(witness));
    json_object_object_add(state, "witnesses", list);
    json_set_text(state, "workload", agent->workload);
    json_set_number(state, "endedAt", agent->ended_at);
    json_set_number(state, "tier", agent_own_tier(agent));
    json_set_number(state, "granted", agent_lasting_grant(agent));
    json_set_number(state, "loweredAt", agent->lowered_at);
    json_set_number(state, "settle", agent->settle);
    json_set_flag(state, "swarmOnlyAlerts", agent->swarm_only_alerts);
    json_set_flag(state, "holdOnlyAgent", agent->hold_only_agent);
    database_change(store, "REPLACE INTO witnesses VALUES (?, ?, ?, ?, ?, ?)", "ttntnt", agent->workspace, agent->name,
                    agent->started_at, boot_id, now, json_line(state));
}

void store_put_witnesses(struct store *store, const struct tiers *tiers, const char *boot_id, uint64_t now) {
    const struct agent *const lists[] = {tiers->agents, tiers->ended}, *agent;
    bool any = false;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        DL_FOREACH (lists[i], agent) {
            if (agent->witnesses_changed && !agent->pod_uid) {
                put_agent(store, agent, boot_id, now);
                any = true;
            }
        }
    }
    if (any)
        database_change(store, "DELETE FROM witnesses WHERE boot != ? OR stored_at + ? < ?", "tnn", boot_id,
                        tiers->swarm_within, now);
}

void witnesses_mark_stored(struct tiers *tiers) {
    struct agent *agent;

    DL_FOREACH (tiers->agents, agent)
        agent->witnesses_changed = false;
    DL_FOREACH (tiers->ended, agent)
        agent->witnesses_changed = false;
}

static struct agent *restore_ended(struct tiers *tiers, const char *workspace, const char *name, json_object *state) {
    struct agent *agent = agent_restore(tiers, workspace, json_text(state, "workload") ?: name, name);

    agent->tier = json_number(state, "tier") % TIER_COUNT;
    agent->granted = json_number(state, "granted") % TIER_COUNT;
    agent->lowered_at = json_number(state, "loweredAt");
    agent->settle = json_number(state, "settle");
    agent->swarm_only_alerts = json_flag(state, "swarmOnlyAlerts");
    agent->hold_only_agent = json_flag(state, "holdOnlyAgent");
    agent_end(tiers, agent, json_number(state, "endedAt"));
    return agent;
}

struct pod_observation {
    struct agent *agent;
    uint64_t at;
    json_object *object;
};

static int compare_times(const void *a, const void *b) {
    const struct pod_observation *left = a, *right = b;

    return (left->at > right->at) - (left->at < right->at);
}

static void restore_witness(struct tiers *tiers, const struct pod_observation *observation) {
    json_object *object = observation->object, *targets = json_list(object, "targets");
    struct witness *witness =
        witness_note(tiers, observation->agent, json_text(object, "pattern") ?: "", 0, observation->at);

    for (size_t i = 0; targets && i < json_object_array_length(targets) && i < TARGETS_PER_WITNESS; i++)
        witness->targets[i] = json_object_get_int64(json_object_array_get_idx(targets, i));
    witness->spent = json_flag(object, "spent");
    witness->counted = json_flag(object, "counted");
    witness->pattern->incident_id = json_number(object, "incident") ?: (int64_t)witness->pattern->incident_id;
}

int store_load_witnesses(struct store *store, struct tiers *tiers, const char *boot_id) {
    cleanup(freep) struct pod_observation *observations = NULL;
    scoped_statement *row = NULL;
    size_t count = 0;
    int step = sqlite3_prepare_v2(
        store->database, "SELECT workspace, name, started_at, state FROM witnesses WHERE boot = ?", -1, &row, NULL);

    sqlite3_bind_text(row, 1, boot_id, -1, SQLITE_STATIC);
    while (row && (step = sqlite3_step(row)) == SQLITE_ROW) {
        const char *workspace = text_at(row, 0), *name = text_at(row, 1), *text = text_at(row, 3);
        scoped_json *state = json_parse_object(text, strlen(text));
        json_object *list = json_list(state, "witnesses");

        if (!list || json_object_array_length(list) == 0)
            continue;
        struct agent *agent = json_number(state, "endedAt") ? restore_ended(tiers, workspace, name, state)
                                                            : agent_find(tiers, workspace, name);
        if (!agent)
            continue;
        agent->started_at = sqlite3_column_int64(row, 2);
        for_each_element (list, element) {
            json_object *object = json_object_get(element);

            *array_append(observations, count) = (struct pod_observation){agent, json_number(object, "at"), object};
        }
    }
    if (count)
        qsort(observations, count, sizeof(*observations), compare_times);
    for (size_t i = 0; i < count; i++) {
        restore_witness(tiers, &observations[i]);
        json_object_put(observations[i].object);
    }
    if (step != SQLITE_DONE)
        return log_error(-EIO, "cannot read the stored refusals: %s", sqlite3_errmsg(store->database));
    return 0;
}
