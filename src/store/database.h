#pragma once

/* Shared by the files of this directory. */

#include <sqlite3.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "store/store.h"

/* Each change goes to both databases. So whatever is done to the file, the daemon still has what it stored. */
struct store {
    sqlite3 *database; /* in memory; it serves all reading */
    sqlite3 *file;     /* NULL while it cannot be mended */
    char *path;
    struct file_version versions[2]; /* of the file and its log, as this process left them */
    bool is_new, is_changed_by_others;
    char error[256]; /* the first of this transaction */
    bool failed;
    bool has_reserve;
};

DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)
#define scoped_statement cleanup(sqlite3_finalizep) sqlite3_stmt

/* Of the current row. Both give NULL for SQL's NULL. */
static inline const char *text_at(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

static inline char *copy_at(sqlite3_stmt *row, int column) {
    return text_copy(text_at(row, column));
}

/* Runs one statement in the transaction. `types` has a letter for each `?`: t for text, n for uint64_t, b for a blob
 * and its size_t. */
void database_change(struct store *store, const char *sql, const char *types, ...);

void database_forget_unused_policies(struct store *store);

/* Opens `store->file`, and brings it to today's schema. Logs why it failed. */
int database_open_file(struct store *store);

/* file.c. Call the first before writing to the file, and the second afterwards. */
bool database_file_is_intact(struct store *store);
void database_note_file(struct store *store);

/* file.c. Returns a code of SQLite's. */
int database_copy(sqlite3 *from, sqlite3 *to);

/* file.c. Removes a log that was left by another file than the one now at `path`. */
void database_drop_foreign_log(const char *path);
