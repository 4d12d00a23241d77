#include "store/entries.h"

#include <errno.h>

#include "base/log.h"
#include "store/database.h"

void store_put_entry(struct store *store, const struct queued_entry *queued) {
    database_change(store, "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", "tnnnnb", queued->type, queued->serial,
                    queued->time, queued->seq, queued->losses, queued->fields.text, queued->fields.size);
}

void store_forget_entries(struct store *store) {
    database_change(store, "DELETE FROM notes", "");
}

int store_load_entries(struct store *store, void (*loaded)(void *context, struct queued_entry *queued), void *context) {
    scoped_statement *row = NULL;
    int step = sqlite3_prepare_v2(store->database, "SELECT * FROM notes ORDER BY rowid", -1, &row, NULL);

    while (row && (step = sqlite3_step(row)) == SQLITE_ROW) {
        struct queued_entry queued = {
            .serial = sqlite3_column_int64(row, 1),
            .time = sqlite3_column_int64(row, 2),
            .seq = sqlite3_column_int64(row, 3),
            .losses = sqlite3_column_int64(row, 4),
        };

        snprintf(queued.type, sizeof(queued.type), "%s", sqlite3_column_text(row, 0));
        fields_append(&queued.fields, sqlite3_column_blob(row, 5), sqlite3_column_bytes(row, 5));
        loaded(context, &queued);
    }
    if (step != SQLITE_DONE)
        return log_error(-EIO, "cannot read the stored record lines: %s", sqlite3_errmsg(store->database));
    return 0;
}

struct entry_place store_last_entry(struct store *store) {
    scoped_statement *row = NULL;

    sqlite3_prepare_v2(store->database, "SELECT max(seq), max(time) FROM notes", -1, &row, NULL);
    if (sqlite3_step(row) != SQLITE_ROW)
        return (struct entry_place){0};
    return (struct entry_place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
}
