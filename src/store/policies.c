/* Policies' texts, kept for as long as an agent or a name refers to them. */

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "store/database.h"

#define MAX_LEARNED_POLICIES 1024

void store_put_policy(struct store *store, const char *hash, const char *text, size_t size) {
    database_change(store, "INSERT OR IGNORE INTO policies VALUES (?, ?)", "tb", hash, text, size);
}

void database_forget_unused_policies(struct store *store) {
    database_change(store,
                    "DELETE FROM policies WHERE hash NOT IN (SELECT policy FROM agents)"
                    " AND hash NOT IN (SELECT policy FROM applied_policies UNION SELECT policy FROM learned_policies)",
                    "");
}

void store_put_applied_policy(struct store *store, const char *name, const char *hash) {
    database_change(store, "REPLACE INTO applied_policies VALUES (?, ?)", "tt", name, hash);
}

void store_put_learned_policy(struct store *store, const char *workspace, const char *workload, const char *hash) {
    database_change(store, "REPLACE INTO learned_policies VALUES (?, ?, ?)", "ttt", workspace, workload, hash);
    database_change(store,
                    "DELETE FROM learned_policies WHERE rowid NOT IN"
                    " (SELECT rowid FROM learned_policies ORDER BY rowid DESC LIMIT ?)",
                    "n", (uint64_t)MAX_LEARNED_POLICIES);
}

static char *find_hash(struct store *store, const char *sql, const char *name) {
    scoped_statement *query = NULL;

    sqlite3_prepare_v2(store->database, sql, -1, &query, NULL);
    sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    return sqlite3_step(query) == SQLITE_ROW ? format("%s", sqlite3_column_text(query, 0)) : NULL;
}

char *store_applied_policy(struct store *store, const char *name) {
    return find_hash(store, "SELECT policy FROM applied_policies WHERE name = ?", name);
}

char *store_learned_policy(struct store *store, const char *name) {
    return find_hash(store,
                     "SELECT policy FROM learned_policies WHERE ? IN (workload, workspace || '/' || workload)"
                     " ORDER BY rowid DESC",
                     name);
}

bool store_has_policy(struct store *store, const char *hash) {
    cleanup(freep) char *found = find_hash(store, "SELECT hash FROM policies WHERE hash = ?", hash);

    return found != NULL;
}

int store_load_policy(struct store *store, const char *hash, char **ret_text, size_t *ret_size) {
    scoped_statement *query = NULL;

    sqlite3_prepare_v2(store->database, "SELECT text FROM policies WHERE hash = ?", -1, &query, NULL);
    sqlite3_bind_text(query, 1, hash, -1, SQLITE_STATIC);
    if (sqlite3_step(query) != SQLITE_ROW || sqlite3_column_bytes(query, 0) == 0)
        return log_error(-ENOENT, "the stored state lacks policy %s", hash);
    *ret_size = sqlite3_column_bytes(query, 0);
    *ret_text = memcpy(must(calloc(1, *ret_size + 1)), sqlite3_column_blob(query, 0), *ret_size);
    return 0;
}
