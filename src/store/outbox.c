#include "store/outbox.h"

#include <errno.h>

#include "base/log.h"
#include "store/database.h"

static json_object *object_at(sqlite3_stmt *row, int column) {
    const char *text = text_at(row, column);

    return json_parse_object(text, strlen(text));
}

int store_load_outbox(struct store *store, struct outbox *outbox) {
    scoped_statement *row = NULL;
    int step = sqlite3_prepare_v2(store->database,
                                  "SELECT id, notification, told, delivered, resolved FROM outbox ORDER BY rowid", -1,
                                  &row, NULL);

    while (row && (step = sqlite3_step(row)) == SQLITE_ROW) {
        const char *id = text_at(row, 0);
        scoped_json *notification = object_at(row, 1), *told = object_at(row, 2);

        /* Not fatal: the incident is still listed, and agents still need their daemon. */
        if (!notification || !told) {
            log_line("the stored notification of alert %s is damaged, and is not sent", id);
            continue;
        }
        struct outbox_entry *entry = outbox_restore(outbox, id, take_ptr(notification), take_ptr(told));
        entry->delivered = sqlite3_column_int(row, 3);
        entry->resolved = sqlite3_column_int(row, 4);
    }
    if (step != SQLITE_DONE)
        return log_error(-EIO, "cannot read the stored outbox: %s", sqlite3_errmsg(store->database));
    return 0;
}

void store_put_outbox(struct store *store, const struct outbox *outbox) {
    if (!outbox->changed)
        return;
    for_each_entry (outbox, entry)
        if (entry->over)
            database_change(store, "DELETE FROM outbox WHERE id = ?", "t", entry->id);
        else if (entry->changed)
            database_change(store,
                            "INSERT INTO outbox VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE"
                            " SET notification = ?2, told = ?3, delivered = ?4, resolved = ?5",
                            "tttnn", entry->id, json_line(entry->notification), json_line(entry->told),
                            (uint64_t)entry->delivered, (uint64_t)entry->resolved);
}
