#pragma once

/* Walks a document along tables of keys, and hands each piece of text to its key's reader. */

#include "schema/document.h"

enum field_shape {
    FIELD_IGNORED,
    FIELD_TEXT,
    FIELD_LIST, /* of text; one bare value is a list of one */
    FIELD_MAP,
    FIELD_SHORT_MAP,  /* one bare value stands for its first key */
    FIELD_MAP_LIST,   /* one bare map is a list of one */
    FIELD_NAMED_MAPS, /* under keys that the writer chooses; `read` is given each name */
};

struct field;
struct reading; /* the caller defines it */
typedef int field_reader(struct reading *reading, const struct field *field, const struct value *value);

struct field {
    const char *key;            /* NULL ends a table */
    field_reader *read;         /* optional for a map, where it runs before the map's fields */
    field_reader *finish;       /* optional for a map or a list: runs after its contents */
    const struct field *fields; /* of a map */
    enum field_shape shape;
    int variant; /* tells apart the fields that share a reader */
};

int schema_read_as(const struct document_kind *kind, const struct field *root, const struct value *value,
                   struct reading *reading, struct problem *problem);

/* Reads a policy. */
int schema_read(const struct field *root, const struct value *value, struct reading *reading, struct problem *problem);
