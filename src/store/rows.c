/* Agents, holds, lockdowns and incidents, to rows and back. */

#include <errno.h>

#include "base/buffer.h"
#include "base/log.h"
#include "store/database.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/lockdowns.h"

void agent_spec_release(struct agent_spec *spec) {
    free(spec->cgroup);
    free(spec->policy_hash);
    free(spec->workdir);
    free(spec->home);
    free(spec->source);
    free(spec->tags);
    free(spec->protection);
    *spec = (struct agent_spec){0};
}

static uint64_t id_of(const struct incident *incident) {
    return incident ? incident->id : 0;
}

void store_put_agent(struct store *store, const struct agent *agent, const struct agent_spec *spec) {
    database_change(store,
                    "REPLACE INTO agents (serial, workspace, workload, name, tier, granted, epoch, incident, excused,"
                    " slot, cgroup, labelled, policy, workdir, home, seed, source, waiting, locked_from, frozen,"
                    " loan_until, loan_tier, loan_granted, lowered_at, tags, protection)"
                    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    "ntttttnnbntntttntntnnttntt", spec->serial, agent->workspace, agent->workload, agent->name,
                    tier_name(agent->tier), tier_name(agent->granted), (uint64_t)agent->epoch, id_of(agent->incident),
                    agent->excused, sizeof(agent->excused), (uint64_t)spec->slot, spec->cgroup,
                    (uint64_t)spec->labelled, spec->policy_hash, spec->workdir, spec->home, spec->seed, spec->source,
                    (uint64_t)agent->waiting, tier_name(agent->locked_from), (uint64_t)agent->frozen, agent->loan.until,
                    tier_name(agent->loan.tier), tier_name(agent->loan.granted), agent->lowered_at, spec->tags,
                    spec->protection);
}

void store_end_agent(struct store *store, uint64_t serial, uint64_t now) {
    database_change(store, "UPDATE agents SET ended_at = ? WHERE serial = ? AND NOT ended_at", "nn", now, serial);
}

void store_remove_agent(struct store *store, uint64_t serial) {
    database_change(store, "DELETE FROM agents WHERE serial = ?", "n", serial);
    database_forget_unused_policies(store);
}

void store_put_hold(struct store *store, const struct hold *hold) {
    if (hold->tier == TIER_NONE)
        database_change(store, "DELETE FROM holds WHERE workspace = ? AND workload = ?", "tt", hold->workspace,
                        hold->workload);
    else
        database_change(store, "REPLACE INTO holds VALUES (?, ?, ?, ?, ?)", "ttttn", hold->workspace, hold->workload,
                        tier_name(hold->tier), tier_name(hold->granted), id_of(hold->incident));
}

void store_put_lockdowns(struct store *store, const struct tiers *tiers) {
    database_change(store, "DELETE FROM lockdowns", "");
    for (const struct lockdown *lockdown = tiers->lockdowns; lockdown; lockdown = lockdown->hh.next)
        database_change(store, "INSERT INTO lockdowns VALUES (?, ?, ?, ?, ?)", "tnttn", lockdown->workspace,
                        (uint64_t)lockdown->frozen, lockdown->by, lockdown->reason, lockdown->since);
}

/* NAME FROM TO, for each. No name has a space. */
void store_put_incident(struct store *store, const struct incident *incident) {
    cleanup(buffer_release) struct buffer agents = {0}, moves = {0};

    for (size_t i = 0; i < incident->agent_count; i++)
        buffer_printf(&agents, "%s%s", i ? " " : "", incident->agents[i]);
    for (size_t i = 0; i < incident->move_count; i++)
        buffer_printf(&moves, "%s %s %s ", incident->moves[i].agent, tier_name(incident->moves[i].from),
                      tier_name(incident->moves[i].to));
    database_change(store,
                    "REPLACE INTO incidents (id, workspace, pattern, trigger, agents, count, opened_at,"
                    " acknowledged, reason, moves) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    "nttttnnntt", incident->id, incident->workspace, incident->pattern, trigger_name(incident->trigger),
                    agents.bytes ?: "", incident->count, incident->opened_at, (uint64_t)incident->acknowledged,
                    incident->reason, moves.bytes ?: "");
    /* Written even so: only an id that the table has held is never given again. */
    if (incident_is_over(incident))
        database_change(store, "DELETE FROM incidents WHERE id = ?", "n", incident->id);
}

struct loading {
    struct tiers *tiers;
    agent_loaded_fn *loaded;
    void *context;
};

static enum tier tier_or_practice(const char *name) {
    enum tier tier = tier_from_name(name);

    return tier == TIER_NONE ? TIER_PRACTICE : tier;
}

static enum tier tier_at(sqlite3_stmt *row, int column) {
    return tier_or_practice(text_at(row, column));
}

static int load_last_id(const struct loading *loading, sqlite3_stmt *row) {
    loading->tiers->last_incident_id = sqlite3_column_int64(row, 0);
    return 0;
}

static int load_incident(const struct loading *loading, sqlite3_stmt *row) {
    struct incident *incident =
        incident_restore(loading->tiers, sqlite3_column_int64(row, 0), text_at(row, 1), text_at(row, 2));
    cleanup(freep) char *agents = copy_at(row, 4), *moves = copy_at(row, 9);

    incident->trigger = trigger_from_name(text_at(row, 3));
    for (char *rest = agents; rest && *rest;)
        *array_append(incident->agents, incident->agent_count) = text_copy(strsep(&rest, " "));
    incident->agents_told = incident->agent_count;
    incident->count = sqlite3_column_int64(row, 5);
    incident->opened_at = sqlite3_column_int64(row, 6);
    incident->acknowledged = sqlite3_column_int(row, 7);
    incident->reason = copy_at(row, 8);
    for (char *rest = moves; rest && *rest;) {
        struct move *move = array_append(incident->moves, incident->move_count);

        move->agent = text_copy(strsep(&rest, " "));
        move->from = tier_or_practice(strsep(&rest, " "));
        move->to = tier_or_practice(strsep(&rest, " "));
    }
    return 0;
}

static int load_lockdown(const struct loading *loading, sqlite3_stmt *row) {
    struct lockdown *lockdown = lockdown_restore(loading->tiers, text_at(row, 0),
                                                 &(struct cause){.by = text_at(row, 2), .reason = text_at(row, 3)});

    lockdown->frozen = sqlite3_column_int(row, 1);
    lockdown->since = sqlite3_column_int64(row, 4);
    return 0;
}

static int load_hold(const struct loading *loading, sqlite3_stmt *row) {
    hold_tighten(loading->tiers, text_at(row, 0), text_at(row, 1), tier_at(row, 2), tier_at(row, 3),
                 incident_by_id(loading->tiers, sqlite3_column_int64(row, 4)))
        ->changed = false;
    return 0;
}

static int load_agent(const struct loading *loading, sqlite3_stmt *row) {
    struct agent *agent = agent_restore(loading->tiers, text_at(row, 1), text_at(row, 2), text_at(row, 3));
    cleanup(agent_spec_release) struct agent_spec spec = {
        .serial = sqlite3_column_int64(row, 0),
        .slot = sqlite3_column_int(row, 9),
        .cgroup = copy_at(row, 10),
        .labelled = sqlite3_column_int(row, 11),
        .policy_hash = copy_at(row, 12),
        .workdir = copy_at(row, 13),
        .home = copy_at(row, 14),
        .seed = sqlite3_column_int64(row, 15),
        .source = copy_at(row, 16),
        .tags = copy_at(row, 25),
        .protection = copy_at(row, 26),
    };

    agent->tier = tier_at(row, 4);
    agent->granted = tier_at(row, 5);
    agent->epoch = sqlite3_column_int(row, 6);
    agent->waiting = sqlite3_column_int(row, 17);
    agent->locked_from = text_at(row, 18) ? tier_at(row, 18) : TIER_NONE;
    agent->frozen = sqlite3_column_int(row, 19);
    agent->loan = (struct loan){sqlite3_column_int64(row, 20), tier_at(row, 21), tier_at(row, 22)};
    agent->lowered_at = sqlite3_column_int64(row, 23);
    agent->ended_at = sqlite3_column_int64(row, 24);
    incident_refer(&agent->incident, incident_by_id(loading->tiers, sqlite3_column_int64(row, 7)));
    if (sqlite3_column_bytes(row, 8) == sizeof(agent->excused))
        memcpy(agent->excused, sqlite3_column_blob(row, 8), sizeof(agent->excused));
    while (agent->excused_count < MAX_EXCUSED_TARGETS && agent->excused[agent->excused_count])
        agent->excused_count++;
    return loading->loaded(loading->context, agent, &spec);
}

int store_load(struct store *store, struct tiers *tiers, agent_loaded_fn *loaded, void *context) {
    static const struct {
        const char *sql;
        int (*load)(const struct loading *, sqlite3_stmt *);
    } tables[] = {
        {"SELECT seq FROM sqlite_sequence WHERE name = 'incidents'", load_last_id},
        {"SELECT * FROM incidents ORDER BY id", load_incident},
        {"SELECT * FROM holds", load_hold},
        {"SELECT * FROM lockdowns", load_lockdown},
        {"SELECT * FROM agents ORDER BY serial", load_agent},
    };
    struct loading loading = {tiers, loaded, context};

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        scoped_statement *query = NULL;
        int step = sqlite3_prepare_v2(store->database, tables[i].sql, -1, &query, NULL);

        while (query && (step = sqlite3_step(query)) == SQLITE_ROW) {
            int r = tables[i].load(&loading, query);
            if (r < 0)
                return r;
        }
        if (step != SQLITE_DONE)
            return log_error(-EIO, "cannot read the stored state: %s", sqlite3_errmsg(store->database));
    }
    return 0;
}
