#include "store/database.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "store/spares.h"

#define DAMAGE_ADVICE "restore a backup, or move it away, and the daemon rebuilds what the kernel and the record know"

/* Nothing is written before the commit, so that any other change to the file is known to be someone else's. */
#define FILE_SETTINGS "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_spill = OFF"

/* Entry N takes the schema from version N to N + 1. Add to the end, and never edit one. */
static const char *const migrations[] = {
    "CREATE TABLE policies (hash TEXT PRIMARY KEY, text BLOB NOT NULL);"
    "CREATE TABLE incidents (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, pattern TEXT NOT NULL,"
    "  trigger TEXT NOT NULL, agents TEXT NOT NULL, count INTEGER NOT NULL, opened_at INTEGER NOT NULL,"
    "  acknowledged INTEGER NOT NULL);"
    "CREATE TABLE holds (workspace TEXT NOT NULL, workload TEXT NOT NULL, tier TEXT NOT NULL, granted TEXT NOT NULL,"
    "  incident INTEGER NOT NULL, PRIMARY KEY (workspace, workload));"
    "CREATE TABLE agents (serial INTEGER PRIMARY KEY, workspace TEXT NOT NULL, workload TEXT NOT NULL,"
    "  name TEXT NOT NULL, tier TEXT NOT NULL, granted TEXT NOT NULL, epoch INTEGER NOT NULL,"
    "  incident INTEGER NOT NULL, excused BLOB NOT NULL, slot INTEGER NOT NULL, cgroup TEXT NOT NULL,"
    "  labelled INTEGER NOT NULL, policy TEXT NOT NULL, workdir TEXT, home TEXT, seed INTEGER NOT NULL);"
    "CREATE INDEX agents_by_policy ON agents (policy);",

    "ALTER TABLE agents ADD COLUMN source TEXT;"
    "CREATE TABLE applied_policies (name TEXT PRIMARY KEY, policy TEXT NOT NULL);"
    "CREATE TABLE learned_policies (workspace TEXT NOT NULL, workload TEXT NOT NULL, policy TEXT NOT NULL,"
    "  PRIMARY KEY (workspace, workload));",

    "ALTER TABLE agents ADD COLUMN waiting INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE agents ADD COLUMN locked_from TEXT;"
    "ALTER TABLE agents ADD COLUMN frozen INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE agents ADD COLUMN loan_until INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE agents ADD COLUMN loan_tier TEXT;"
    "ALTER TABLE agents ADD COLUMN loan_granted TEXT;"
    "ALTER TABLE incidents ADD COLUMN reason TEXT;"
    "ALTER TABLE incidents ADD COLUMN moves TEXT;"
    "CREATE TABLE lockdowns (workspace TEXT PRIMARY KEY, frozen INTEGER NOT NULL, person TEXT NOT NULL,"
    "  reason TEXT NOT NULL, since INTEGER NOT NULL);",

    "CREATE TABLE outbox (id TEXT NOT NULL PRIMARY KEY, notification TEXT NOT NULL, told TEXT NOT NULL,"
    "  delivered INTEGER NOT NULL, resolved INTEGER NOT NULL);",

    "CREATE TABLE cluster (key TEXT NOT NULL PRIMARY KEY, state TEXT NOT NULL);",

    "ALTER TABLE agents ADD COLUMN lowered_at INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE agents ADD COLUMN ended_at INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE notes (type TEXT NOT NULL, serial INTEGER NOT NULL, time INTEGER NOT NULL, seq INTEGER NOT NULL,"
    "  losses INTEGER NOT NULL, fields BLOB NOT NULL);"
    "CREATE TABLE progress (id INTEGER PRIMARY KEY, ring INTEGER NOT NULL, scanned INTEGER NOT NULL,"
    "  alive_at INTEGER NOT NULL);"
    "CREATE TABLE raises (serial INTEGER PRIMARY KEY, ceiling INTEGER NOT NULL, at INTEGER NOT NULL,"
    "  thaws INTEGER NOT NULL);"
    "CREATE TABLE witnesses (workspace TEXT NOT NULL, name TEXT NOT NULL, started_at INTEGER NOT NULL,"
    "  boot TEXT NOT NULL, stored_at INTEGER NOT NULL, state TEXT NOT NULL,"
    "  PRIMARY KEY (workspace, name, started_at));",

    "ALTER TABLE agents ADD COLUMN tags TEXT;",

    "CREATE TABLE revocations (name TEXT NOT NULL PRIMARY KEY, person TEXT NOT NULL, reason TEXT,"
    "  since INTEGER NOT NULL);",

    "ALTER TABLE agents ADD COLUMN protection TEXT;",
};

/* The one value that a query returns, or NULL. */
static char *ask(sqlite3 *database, const char *sql) {
    scoped_statement *query = NULL;

    if (sqlite3_prepare_v2(database, sql, -1, &query, NULL) != SQLITE_OK || sqlite3_step(query) != SQLITE_ROW)
        return NULL;
    return format("%s", sqlite3_column_text(query, 0));
}

static int refuse_file(sqlite3 *database, const char *path) {
    int code = sqlite3_errcode(database);

    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return log_error(-EBADMSG, "%s is damaged (%s); " DAMAGE_ADVICE, path, sqlite3_errmsg(database));
    return log_error(-EIO, "cannot open %s: %s", path, sqlite3_errmsg(database));
}

/* Returns the schema's version. Damage must show here: a hold that is silently not read would be lifted. */
static int inspect(sqlite3 *database, const char *path) {
    cleanup(freep) char *number = ask(database, "PRAGMA user_version");

    if (!number)
        return refuse_file(database, path);
    int version = strtol(number, NULL, 10);
    if (version > (int)COUNT_OF(migrations))
        return log_error(-EPROTO, "%s has version %d, from a newer agentmon; this one knows up to %zu", path, version,
                         COUNT_OF(migrations));
    cleanup(freep) char *finding = ask(database, "PRAGMA integrity_check(1)");
    if (!finding)
        return refuse_file(database, path);
    if (version < 0 || !text_equal(finding, "ok"))
        return log_error(-EBADMSG, "%s is damaged (it fails its integrity check); " DAMAGE_ADVICE, path);
    return version;
}

int database_open_file(struct store *store) {
    database_drop_foreign_log(store->path);
    if (sqlite3_open(store->path, &store->file) != SQLITE_OK)
        return refuse_file(store->file, store->path);
    store->has_reserve = spares_use(sqlite3_db_filename(store->file, "main"));
    int version = inspect(store->file, store->path);
    if (version < 0)
        return version;
    store->is_new = version == 0;

    int r = sqlite3_exec(store->file, FILE_SETTINGS, NULL, NULL, NULL);
    for (; r == SQLITE_OK && version < (int)COUNT_OF(migrations); version++) {
        cleanup(freep) char *step =
            format("BEGIN; %s PRAGMA user_version = %d; COMMIT", migrations[version], version + 1);
        r = sqlite3_exec(store->file, step, NULL, NULL, NULL);
    }
    /* The first read in that mode makes the log. */
    if (r != SQLITE_OK || sqlite3_exec(store->file, "PRAGMA user_version", NULL, NULL, NULL) != SQLITE_OK)
        return refuse_file(store->file, store->path);
    store->is_changed_by_others = false;
    memset(store->versions, 0, sizeof(store->versions));
    database_note_file(store);
    return 0;
}

int store_open(const char *path, struct store **ret) {
    cleanup(store_closep) struct store *store = allocate(struct store);

    store->path = text_copy(path);
    int r = database_open_file(store);
    if (r < 0)
        return r;
    if (sqlite3_open(":memory:", &store->database) != SQLITE_OK ||
        database_copy(store->file, store->database) != SQLITE_OK)
        return refuse_file(store->database, path);
    *ret = take_ptr(store);
    return 0;
}

bool store_is_new(const struct store *store) {
    return store->is_new;
}

void store_close(struct store *store) {
    if (store->file && store->has_reserve)
        spares_keep(sqlite3_db_filename(store->file, "main"));
    sqlite3_close(store->file);
    sqlite3_close(store->database);
    free(store->path);
    free(store);
}

static void fail(struct store *store, const char *error) {
    if (!take_value(store->failed, true))
        snprintf(store->error, sizeof(store->error), "%s", error);
}

static void execute(struct store *store, const char *sql) {
    sqlite3 *both[] = {store->file, store->database};

    if (!store->failed && !database_file_is_intact(store))
        fail(store, "another program has changed its file");
    for (size_t i = 0; i < COUNT_OF(both) && !store->failed; i++)
        if (sqlite3_exec(both[i], sql, NULL, NULL, NULL) != SQLITE_OK)
            fail(store, sqlite3_errmsg(both[i]));
}

static void change(struct store *store, sqlite3 *database, const char *sql, const char *types, va_list values) {
    scoped_statement *statement = NULL;

    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    for (int i = 1; statement && *types; i++, types++) {
        if (*types == 'n') {
            sqlite3_bind_int64(statement, i, va_arg(values, uint64_t));
        } else if (*types == 't') {
            sqlite3_bind_text(statement, i, va_arg(values, const char *), -1, SQLITE_STATIC);
        } else {
            const void *bytes = va_arg(values, const void *);
            sqlite3_bind_blob64(statement, i, bytes, va_arg(values, size_t), SQLITE_STATIC);
        }
    }
    if (!statement || sqlite3_step(statement) != SQLITE_DONE)
        fail(store, sqlite3_errmsg(database));
}

void database_change(struct store *store, const char *sql, const char *types, ...) {
    sqlite3 *both[] = {store->file, store->database};
    va_list values;

    if (sqlite3_get_autocommit(store->database))
        execute(store, "BEGIN");
    for (size_t i = 0; i < COUNT_OF(both) && !store->failed; i++) {
        va_start(values, types);
        change(store, both[i], sql, types, values);
        va_end(values);
    }
}

bool store_has_changes(const struct store *store) {
    return store->failed || !sqlite3_get_autocommit(store->database);
}

const char *store_commit(struct store *store) {
    if (!store_has_changes(store))
        return NULL;
    execute(store, "COMMIT");
    if (store->failed && store->file)
        sqlite3_exec(store->file, "ROLLBACK", NULL, NULL, NULL);
    if (store->failed)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    database_note_file(store);
    return take_value(store->failed, false) ? store->error : NULL;
}
