#pragma once

/* The daemon's own record lines are stored with the changes that they tell of, and written only afterwards. */

#include "record/fields.h"
#include "store/store.h"

struct note {
    char type[16];
    uint64_t serial, time;
    uint64_t seq;    /* the line that it is to be; 0 while the record cannot be written */
    uint64_t losses; /* of a `loss` line: all of its agent's so far */
    struct fields fields;
};

void store_put_note(struct store *store, const struct note *note);
void store_forget_notes(struct store *store);

/* In the order in which they were put. The callback takes over the fields. */
int store_load_notes(struct store *store, void (*loaded)(void *context, struct note *note), void *context);

struct note_place {
    uint64_t seq, time;
};

/* The last line of the record that the store knows of, or 0. It knows every change that earlier lines tell of. */
struct note_place store_last_note(struct store *store);
