#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>

#include "base/memory.h"
#include "record/scratch.h"
#include "store/database.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"

#define FILE_NAME "state.db"

/* What version 1 wrote. Hosts have such files, so this text never changes. */
static const char version_1[] =
    "CREATE TABLE policies (hash TEXT PRIMARY KEY, text BLOB NOT NULL);"
    "CREATE TABLE incidents (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, pattern TEXT NOT NULL,"
    " trigger TEXT NOT NULL, agents TEXT NOT NULL, count INTEGER NOT NULL, opened_at INTEGER NOT NULL,"
    " acknowledged INTEGER NOT NULL);"
    "CREATE TABLE holds (workspace TEXT NOT NULL, workload TEXT NOT NULL, tier TEXT NOT NULL,"
    " granted TEXT NOT NULL, incident INTEGER NOT NULL, PRIMARY KEY (workspace, workload));"
    "CREATE TABLE agents (serial INTEGER PRIMARY KEY, workspace TEXT NOT NULL, workload TEXT NOT NULL, name TEXT"
    " NOT NULL, tier TEXT NOT NULL, granted TEXT NOT NULL, epoch INTEGER NOT NULL, incident INTEGER NOT NULL,"
    " excused BLOB NOT NULL, slot INTEGER NOT NULL, cgroup TEXT NOT NULL, labelled INTEGER NOT NULL,"
    " policy TEXT NOT NULL, workdir TEXT, home TEXT, seed INTEGER NOT NULL);"
    "CREATE INDEX agents_by_policy ON agents (policy);"
    "INSERT INTO policies VALUES ('abc', x'610062');"
    "INSERT INTO incidents VALUES (7, 'team', 'exec /tmp/it''s' || char(10), 'swarm', 'coder-2 bob', 5,"
    " 1772357400000000000, 1);"
    "UPDATE sqlite_sequence SET seq = 9;"
    "INSERT INTO holds VALUES ('team', 'coder', 'practice', 'live', 7);"
    "INSERT INTO agents VALUES (281474976710657, 'team', 'coder', 'coder-2', 'leashed', 'live', 65535, 7,"
    " CAST(x'0303030305050505' || zeroblob(56) AS BLOB), 1023, '/a.slice', 1, 'abc', '/srv', NULL, -2);"
    "PRAGMA user_version = 1;";

/* What version 2 added to that. */
static const char version_2[] =
    "ALTER TABLE agents ADD COLUMN source TEXT;"
    "CREATE TABLE applied_policies (name TEXT PRIMARY KEY, policy TEXT NOT NULL);"
    "CREATE TABLE learned_policies (workspace TEXT NOT NULL, workload TEXT NOT NULL, policy TEXT NOT NULL,"
    " PRIMARY KEY (workspace, workload));"
    "UPDATE agents SET source = 'podman:coder';"
    "INSERT INTO applied_policies VALUES ('coding', 'abc');"
    "INSERT INTO learned_policies VALUES ('team', 'coder', 'abc');"
    "PRAGMA user_version = 2;";

static struct store *store;
static struct tiers tiers;
static struct agent_spec spec; /* of the last agent loaded */

static void forget(void) {
    store_closep(&store);
    store = NULL;
    tiers_release(&tiers);
    tiers_init(&tiers, (struct tiers_observer){0});
    agent_spec_release(&spec);
}

static void leave(void) {
    forget();
    scratch_leave();
}

TestSuite(store, .init = scratch_enter, .fini = leave);

static int keep_spec(void *context, struct agent *agent, struct agent_spec *loaded) {
    (void)context, (void)agent;
    agent_spec_release(&spec);
    spec = take_value(*loaded, (struct agent_spec){0});
    return 0;
}

static void load(const char *path) {
    forget();
    cr_assert_eq(store_open(path, &store), 0);
    cr_assert_eq(store_load(store, &tiers, keep_spec, NULL), 0);
}

static void run_sql(const char *sql) {
    sqlite3 *database;

    cr_assert_eq(sqlite3_open(FILE_NAME, &database), SQLITE_OK);
    cr_assert_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK, "%s", sqlite3_errmsg(database));
    sqlite3_close(database);
}

static void expect_the_fixture(void) {
    const struct incident *incident = tiers.incidents;
    const struct hold *hold = hold_find(&tiers, "team", "coder");
    const struct agent *agent = agent_find(&tiers, "team", "coder-2");
    cleanup(freep) char *policy = NULL;
    size_t size;

    cr_assert(incident && hold && agent);
    cr_expect_eq(incident_by_pattern(&tiers, "team", "exec /tmp/it's\n"), incident);
    cr_expect(incident->id == 7 && incident->trigger == TRIGGER_SWARM && incident->count == 5);
    cr_expect(incident->opened_at == 1772357400000000000 && incident->acknowledged && incident->references == 2);
    cr_assert_eq(incident->agent_count, 2);
    cr_expect_str_eq(incident->agents[1], "bob");
    cr_expect(hold->tier == TIER_PRACTICE && hold->granted == TIER_LIVE && hold->incident == incident);

    cr_expect_str_eq(agent->workload, "coder");
    cr_expect(agent->tier == TIER_LEASHED && agent->granted == TIER_LIVE && agent->epoch == 65535);
    cr_expect(agent->incident == incident && agent->excused_count == 2 && agent->excused[1] == 0x05050505);
    cr_expect(spec.serial == 281474976710657 && spec.slot == 1023 && spec.labelled);
    cr_expect(spec.seed == UINT64_MAX - 1 && !spec.home);
    cr_expect_str_eq(spec.cgroup, "/a.slice");
    cr_expect_str_eq(spec.workdir, "/srv");
    cr_assert_eq(store_load_policy(store, spec.policy_hash, &policy, &size), 0);
    cr_expect(size == 3 && memcmp(policy, "a\0b", 4) == 0);
}

Test(store, version_1_opens) {
    run_sql(version_1);
    load(FILE_NAME);
    expect_the_fixture();
    cr_expect_eq(tiers.last_incident_id, 9);
}

Test(store, version_2_opens) {
    run_sql(version_1);
    run_sql(version_2);
    load(FILE_NAME);
    expect_the_fixture();

    cleanup(freep) char *applied = store_applied_policy(store, "coding"),
                        *learned = store_learned_policy(store, "coder");
    cr_expect_str_eq(applied, "abc");
    cr_expect_str_eq(learned, "abc");
    cr_expect_str_eq(spec.source, "podman:coder");
    cr_expect(tiers.agents->locked_from == TIER_NONE && !tiers.agents->frozen && !tiers.agents->loan.until);
    cr_expect(!tiers.lockdowns && !tiers.incidents->reason && tiers.incidents->move_count == 0);
}

/* Loads the fixture, and turns to an empty store. */
static void prepare_copy(void) {
    run_sql(version_1);
    load(FILE_NAME);
    store_close(store);
    cr_assert_eq(store_open("copy.db", &store), 0);
}

static void put_all(const char *filler, size_t filler_size) {
    store_put_hold(store, tiers.holds);
    store_put_policy(store, "abc", "a\0b", 3);
    store_put_policy(store, "filler", filler, filler_size);
    store_put_agent(store, tiers.agents, &spec);
    store_put_incident(store, tiers.incidents);
}

Test(store, agents_holds_and_incidents_come_back_as_they_were) {
    prepare_copy();
    put_all("", 0);
    cr_assert_null(store_commit(store));
    load("copy.db");
    expect_the_fixture();
}

Test(store, a_failed_commit_stores_nothing_and_its_retry_everything) {
    static const char filler[100000];

    prepare_copy();
    sqlite3_exec(store->file, "PRAGMA max_page_count = 1", NULL, NULL, NULL);
    put_all(filler, sizeof(filler));
    cr_expect_str_eq(store_commit(store), "database or disk is full");

    cleanup(store_closep) struct store *reader = NULL;
    cleanup(tiers_release) struct tiers stored = {0};
    cr_assert(store_open("copy.db", &reader) == 0 && store_load(reader, &stored, keep_spec, NULL) == 0);
    cr_expect(!stored.holds && !stored.agents && !stored.incidents);

    sqlite3_exec(store->file, "PRAGMA max_page_count = 1000", NULL, NULL, NULL);
    put_all(filler, sizeof(filler));
    cr_assert_null(store_commit(store));
    load("copy.db");
    expect_the_fixture();
}

Test(store, what_is_over_leaves_no_row, .init = cr_redirect_stderr) {
    char *policy;
    size_t size;

    run_sql(version_1);
    load(FILE_NAME);
    agent_end(&tiers, tiers.agents, 1);
    hold_loosen(tiers.holds, TIER_LIVE);
    store_remove_agent(store, spec.serial);
    store_put_hold(store, tiers.holds);
    store_put_incident(store, tiers.incidents);
    cr_assert_null(store_commit(store));
    load(FILE_NAME);
    cr_expect(!tiers.holds && !tiers.agents && !tiers.incidents);
    cr_expect_eq(store_load_policy(store, "abc", &policy, &size), -ENOENT);
}

Test(store, an_id_is_not_reused_even_if_its_incident_was_over_before_it_was_stored) {
    for (uint64_t id = 1; id <= 3; id++) {
        load(FILE_NAME);
        struct incident *incident = incident_open(&tiers, "team", "connect 192.0.2.1", TRIGGER_SIGNAL);

        cr_expect_eq(incident->id, id);
        incident_acknowledge(incident);
        store_put_incident(store, incident);
        cr_assert_null(store_commit(store));
    }
}

Test(store, a_tier_that_cannot_be_read_is_practice) {
    run_sql(version_1);
    run_sql("UPDATE holds SET tier = 'lvie'; UPDATE agents SET tier = ''");
    load(FILE_NAME);
    cr_expect(tiers.holds->tier == TIER_PRACTICE && tiers.agents->tier == TIER_PRACTICE);
}

static void expect_refused(int error, const char *message) {
    shell("cp " FILE_NAME " before");
    cr_expect_eq(store_open(FILE_NAME, &store), error);
    cr_assert_null(store);
    expect_logged(message);
    shell("cmp " FILE_NAME " before && rm " FILE_NAME);
}

Test(store, a_newer_version_is_refused_and_left_alone, .init = cr_redirect_stderr) {
    run_sql("PRAGMA user_version = 1000");
    expect_refused(-EPROTO, FILE_NAME " has version 1000, from a newer agentmon");
}

Test(store, a_damaged_file_is_refused_and_left_alone, .init = cr_redirect_stderr) {
    static const char *const damages[] = {
        "echo 'some text that is no database' > " FILE_NAME,
        "truncate -s 10000 " FILE_NAME,
        "dd if=/dev/zero of=" FILE_NAME " bs=4096 seek=5 count=1 conv=notrunc status=none",
        /* The page of holds says that it has no rows, which reads without an error. */
        "dd if=/dev/zero of=" FILE_NAME " bs=1 seek=$((5 * 4096 + 3)) count=2 conv=notrunc status=none",
    };

    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        run_sql(version_1);
        shell(damages[i]);
        expect_refused(-EBADMSG, FILE_NAME " is damaged");
    }
}

Test(store, a_missing_directory_is_named, .init = cr_redirect_stderr) {
    cr_expect_eq(store_open("absent/" FILE_NAME, &store), -EIO);
    expect_logged("cannot open absent/" FILE_NAME);
}
