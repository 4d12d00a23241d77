#include "store/notes.h"

#include <errno.h>

#include "base/log.h"
#include "store/database.h"

void store_put_note(struct store *store, const struct note *note) {
    database_change(store, "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?)", "tnnnnb", note->type, note->serial,
                    note->time, note->seq, note->losses, note->fields.text, note->fields.size);
}

void store_forget_notes(struct store *store) {
    database_change(store, "DELETE FROM notes", "");
}

int store_load_notes(struct store *store, void (*loaded)(void *context, struct note *note), void *context) {
    scoped_statement *row = NULL;
    int step = sqlite3_prepare_v2(store->database, "SELECT * FROM notes ORDER BY rowid", -1, &row, NULL);

    while (row && (step = sqlite3_step(row)) == SQLITE_ROW) {
        struct note note = {
            .serial = sqlite3_column_int64(row, 1),
            .time = sqlite3_column_int64(row, 2),
            .seq = sqlite3_column_int64(row, 3),
            .losses = sqlite3_column_int64(row, 4),
        };

        snprintf(note.type, sizeof(note.type), "%s", sqlite3_column_text(row, 0));
        fields_append(&note.fields, sqlite3_column_blob(row, 5), sqlite3_column_bytes(row, 5));
        loaded(context, &note);
    }
    if (step != SQLITE_DONE)
        return log_error(-EIO, "cannot read the stored record lines: %s", sqlite3_errmsg(store->database));
    return 0;
}

struct note_place store_last_note(struct store *store) {
    scoped_statement *row = NULL;

    sqlite3_prepare_v2(store->database, "SELECT max(seq), max(time) FROM notes", -1, &row, NULL);
    if (sqlite3_step(row) != SQLITE_ROW)
        return (struct note_place){0};
    return (struct note_place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
}
