#include "store/revocations.h"

#include <errno.h>

#include "base/log.h"
#include "store/database.h"

int store_load_revocations(struct store *store, struct revocation **ret, size_t *ret_count) {
    scoped_statement *row = NULL;
    int step =
        sqlite3_prepare_v2(store->database, "SELECT name, person, reason, since FROM revocations", -1, &row, NULL);

    while (row && (step = sqlite3_step(row)) == SQLITE_ROW)
        *array_append(*ret, *ret_count) =
            (struct revocation){copy_at(row, 0), copy_at(row, 1), copy_at(row, 2), sqlite3_column_int64(row, 3)};
    if (step != SQLITE_DONE)
        return log_error(-EIO, "cannot read which credentials are revoked: %s", sqlite3_errmsg(store->database));
    return 0;
}

void store_forget_revocations(struct store *store) {
    database_change(store, "DELETE FROM revocations", "");
}

void store_put_revocation(struct store *store, const struct revocation *revocation) {
    database_change(store, "INSERT INTO revocations VALUES (?, ?, ?, ?)", "tttn", revocation->name, revocation->by,
                    revocation->reason, revocation->since);
}
