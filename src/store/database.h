#pragma once

/* Shared by the files of this directory. */

#include <sqlite3.h>

#include "base/memory.h"
#include "store/store.h"

struct store {
    sqlite3 *database;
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
