#pragma once

/* The daemon's own entries are stored with the changes that they tell of, and written only afterwards. */

#include "record/fields.h"
#include "store/store.h"

struct queued_entry {
    char type[16];
    uint64_t serial, time;
    uint64_t seq;    /* the line that it is to be; 0 while the record cannot be written */
    uint64_t losses; /* of a `loss` line: all of its agent's so far */
    struct fields fields;
};

void store_put_entry(struct store *store, const struct queued_entry *queued);
void store_forget_entries(struct store *store);

/* In the order in which they were put. The callback takes over the fields. */
int store_load_entries(struct store *store, void (*loaded)(void *context, struct queued_entry *queued), void *context);

struct entry_place {
    uint64_t seq, time;
};

/* The last line of the record that the store knows of, or 0. It knows every change that earlier lines tell of. */
struct entry_place store_last_entry(struct store *store);
