/* Stores as earlier releases left them, from version 4 on. store.c has 1 and 2, and no release had 3. */

#include <criterion/criterion.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/scratch.h"
#include "store/cluster.h"
#include "store/database.h"
#include "store/entries.h"
#include "store/outbox.h"
#include "store/progress.h"
#include "store/raises.h"
#include "store/revocations.h"
#include "store/witnesses.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/witnesses.h"

#define FIRST_VERSION 4

static char *fixtures;

static void enter(void) {
    fixtures = realpath("tests/unit/fixtures", NULL);
    cr_assert_not_null(fixtures, "run the tests from the top of the checkout");
    scratch_enter();
}

static void leave(void) {
    free(fixtures);
    scratch_leave();
}

TestSuite(store_fixtures, .init = enter, .fini = leave);

static int todays_version(void) {
    cleanup(store_closep) struct store *store = NULL;
    scoped_statement *query = NULL;

    cr_assert_eq(store_open("new.db", &store), 0);
    sqlite3_prepare_v2(store->database, "PRAGMA user_version", -1, &query, NULL);
    cr_assert_eq(sqlite3_step(query), SQLITE_ROW);
    return sqlite3_column_int(query, 0);
}

static struct store *open_fixture(int version) {
    cleanup(freep) char *dump = format("%s/store-%d.sql", fixtures, version), *path = format("%d.db", version);
    cleanup(freep) char *sql = NULL;
    struct store *store;
    sqlite3 *database;

    cr_assert_eq(file_read(dump, 1 << 20, &sql, NULL), 0, "version %d needs a fixture", version);
    cr_assert_eq(sqlite3_open(path, &database), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK, "%s", sqlite3_errmsg(database));
    sqlite3_close(database);
    cr_assert_eq(store_open(path, &store), 0);
    return store;
}

static int expect_placement(void *context, struct agent *agent, struct agent_spec *spec) {
    (void)agent;
    cr_expect_str_eq(spec->tags ?: "none", *(int *)context >= 7 ? "{\"model\":\"m1\"}" : "none");
    cr_expect_str_eq(spec->protection ?: "none", *(int *)context >= 9 ? "{\"files\":[\"/srv/.envrc\"]}" : "none");
    cr_expect(spec->serial == 11 && spec->slot == 2 && spec->labelled && spec->seed == 99);
    cr_expect_str_eq(spec->source, "podman:coder");
    return 0;
}

static void expect_tiers(struct store *store, int version) {
    cleanup(tiers_release) struct tiers tiers;

    tiers_init(&tiers, (struct tiers_observer){0});
    cr_assert_eq(store_load(store, &tiers, expect_placement, &version), 0);
    const struct agent *agent = agent_find(&tiers, "team", "coder");
    const struct hold *hold = hold_find(&tiers, "team", "coder");
    const struct incident *incident = tiers.incidents;
    const struct lockdown *lockdown = tiers.lockdowns;

    cr_assert(agent && hold && incident && lockdown);
    cr_expect(agent->tier == TIER_PRACTICE && agent->granted == TIER_LIVE && agent->locked_from == TIER_LEASHED);
    cr_expect(agent->frozen && agent->loan.until == 1772361000000000000 && agent->loan.granted == TIER_LEASHED);
    cr_expect(hold->tier == TIER_LEASHED && hold->incident == incident && agent->incident == incident);
    cr_expect_str_eq(incident->reason, "unlisted-destination");
    cr_expect(incident->move_count == 1 && incident->moves[0].from == TIER_LIVE && !incident->acknowledged);
    cr_expect(lockdown->frozen && lockdown->since == 1772357500000000000);
    cr_expect_str_eq(lockdown->by, "alice");
    cr_assert_eq(store_load_witnesses(store, &tiers, "boot"), 0);
    cr_expect_eq(agent->witnesses && agent->witnesses->spent && agent->lowered_at == 5000000000, version >= 6);
}

static void expect_outbox(struct store *store) {
    cleanup(outbox_release) struct outbox outbox = {0};

    cr_assert_eq(store_load_outbox(store, &outbox), 0);
    const struct outbox_entry *entry = outbox_find(&outbox, "7");
    cr_assert(entry && entry->delivered && !entry->resolved);
    cr_expect(json_object_object_get_ex(entry->told, "pager", NULL));
}

static void count_state(void *count, const char *key, const char *state) {
    cr_expect_str_eq(key, "hold/team/coder");
    cr_expect_str_eq(state, "{\"tier\":\"leashed\"}");
    ++*(int *)count;
}

static void count_note(void *count, struct queued_entry *note) {
    cr_expect(text_equal(note->type, "ack") && note->seq == 42 && note->fields.size > 0);
    fields_release(&note->fields);
    ++*(int *)count;
}

static void expect_unfinished_work(struct store *store, bool expected) {
    int notes = 0;

    cr_assert_eq(store_load_entries(store, count_note, &notes), 0);
    cr_expect_eq(notes, expected);
    cr_expect_eq(store_find_progress(store, 77).scanned, expected ? 4096 : 0);
    cr_expect_eq(store_find_raise(store, 11).ceiling, expected ? 29 : 0);
}

static void expect_revocation(struct store *store, bool expected) {
    cleanup(freep) struct revocation *found = NULL;
    size_t count = 0;

    cr_assert_eq(store_load_revocations(store, &found, &count), 0);
    cr_assert_eq(count, expected);
    if (!expected)
        return;
    cleanup(freep) char *name = found->name, *by = found->by, *reason = found->reason;
    cr_expect(text_equal(name, "model") && text_equal(by, "alice") && text_equal(reason, "leaked"));
    cr_expect_eq(found->since, 1772357600000000000);
}

Test(store_fixtures, every_version_up_to_todays_opens_whole) {
    for (int version = FIRST_VERSION, last = todays_version(); version <= last; version++) {
        cleanup(store_closep) struct store *store = open_fixture(version);
        cleanup(freep) char *applied = store_applied_policy(store, "coding");
        int states = 0;

        expect_tiers(store, version);
        expect_outbox(store);
        expect_revocation(store, version >= 8);
        expect_unfinished_work(store, version >= 6);
        cr_expect_str_eq(applied, "abc");
        cr_assert_eq(store_load_cluster(store, count_state, &states), 0);
        cr_expect_eq(states, version >= 5);
    }
}
