#include "store/cluster.h"

#include <errno.h>

#include "base/log.h"
#include "store/database.h"

int store_load_cluster(struct store *store, void (*loaded)(void *context, const char *key, const char *state),
                       void *context) {
    scoped_statement *row = NULL;
    int step = sqlite3_prepare_v2(store->database, "SELECT key, state FROM cluster ORDER BY rowid", -1, &row, NULL);

    while (row && (step = sqlite3_step(row)) == SQLITE_ROW)
        loaded(context, text_at(row, 0), text_at(row, 1));
    if (step != SQLITE_DONE)
        return log_error(-EIO, "cannot read the stored state of the cluster: %s", sqlite3_errmsg(store->database));
    return 0;
}

void store_put_cluster(struct store *store, const char *key, const char *state) {
    if (state)
        database_change(store, "REPLACE INTO cluster VALUES (?, ?)", "tt", key, state);
    else
        database_change(store, "DELETE FROM cluster WHERE key = ?", "t", key);
}
