#include "store/database.h"

#include <errno.h>
#include <stdarg.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/spares.h"

#define DAMAGE_ADVICE "restore a copy, or move it away and lose its labels, holds and alerts"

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

/* The one value that a query gives, or NULL. */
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

/* Gives the schema's version. Damage must show here: a hold that is silently not read would be lifted. */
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

int store_open(const char *path, struct store **ret) {
    cleanup(store_closep) struct store *store = allocate(struct store);

    if (sqlite3_open(path, &store->database) != SQLITE_OK)
        return refuse_file(store->database, path);
    store->has_reserve = spares_use(sqlite3_db_filename(store->database, "main"));
    int version = inspect(store->database, path);
    if (version < 0)
        return version;

    int r = sqlite3_exec(store->database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", NULL, NULL, NULL);
    for (; r == SQLITE_OK && version < (int)COUNT_OF(migrations); version++) {
        cleanup(freep) char *step =
            format("BEGIN; %s PRAGMA user_version = %d; COMMIT", migrations[version], version + 1);
        r = sqlite3_exec(store->database, step, NULL, NULL, NULL);
    }
    if (r != SQLITE_OK)
        return refuse_file(store->database, path);
    *ret = take_ptr(store);
    return 0;
}

void store_close(struct store *store) {
    if (store->has_reserve)
        spares_keep(sqlite3_db_filename(store->database, "main"));
    sqlite3_close(store->database);
    free(store);
}

static void check(struct store *store, bool succeeded) {
    if (!succeeded && !store->failed) {
        snprintf(store->error, sizeof(store->error), "%s", sqlite3_errmsg(store->database));
        store->failed = true;
    }
}

void database_change(struct store *store, const char *sql, const char *types, ...) {
    scoped_statement *statement = NULL;
    va_list values;

    if (!store->failed && sqlite3_get_autocommit(store->database))
        check(store, sqlite3_exec(store->database, "BEGIN", NULL, NULL, NULL) == SQLITE_OK);
    if (store->failed)
        return;
    check(store, sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) == SQLITE_OK);

    va_start(values, types);
    for (int i = 1; *types; i++, types++) {
        if (*types == 'n') {
            sqlite3_bind_int64(statement, i, va_arg(values, uint64_t));
        } else if (*types == 't') {
            sqlite3_bind_text(statement, i, va_arg(values, const char *), -1, SQLITE_STATIC);
        } else {
            const void *bytes = va_arg(values, const void *);
            sqlite3_bind_blob64(statement, i, bytes, va_arg(values, size_t), SQLITE_STATIC);
        }
    }
    va_end(values);
    check(store, sqlite3_step(statement) == SQLITE_DONE);
}

bool store_has_changes(const struct store *store) {
    return store->failed || !sqlite3_get_autocommit(store->database);
}

const char *store_commit(struct store *store) {
    if (!store->failed && !sqlite3_get_autocommit(store->database))
        check(store, sqlite3_exec(store->database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK);
    if (!take_value(store->failed, false))
        return NULL;
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return store->error;
}
