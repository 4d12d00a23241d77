#include "store/raises.h"

#include "store/database.h"

void store_put_raise(struct store *store, uint64_t serial, struct raise raise) {
    database_change(store, "REPLACE INTO raises VALUES (?, ?, ?, ?)", "nnnn", serial, raise.ceiling, raise.at,
                    (uint64_t)raise.thaws);
}

void store_forget_raises(struct store *store) {
    database_change(store, "DELETE FROM raises", "");
}

struct raise store_find_raise(struct store *store, uint64_t serial) {
    scoped_statement *row = NULL;

    sqlite3_prepare_v2(store->database, "SELECT ceiling, at, thaws FROM raises WHERE serial = ?", -1, &row, NULL);
    if (sqlite3_bind_int64(row, 1, serial) != SQLITE_OK || sqlite3_step(row) != SQLITE_ROW)
        return (struct raise){0};
    return (struct raise){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2)};
}
