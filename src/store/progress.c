#include "store/progress.h"

#include "store/database.h"

void store_put_progress(struct store *store, struct progress progress) {
    database_change(store, "REPLACE INTO progress VALUES (1, ?, ?, ?)", "nnn", progress.ring, progress.scanned,
                    progress.alive_at);
}

struct progress store_find_progress(struct store *store, uint64_t ring) {
    scoped_statement *row = NULL;

    sqlite3_prepare_v2(store->database, "SELECT scanned, alive_at FROM progress WHERE ring = ?", -1, &row, NULL);
    if (sqlite3_bind_int64(row, 1, ring) != SQLITE_OK || sqlite3_step(row) != SQLITE_ROW)
        return (struct progress){0};
    return (struct progress){ring, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
}
