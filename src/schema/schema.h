#pragma once

/* Reads a document into a struct, along tables that have one row for each key. */

#include <stdint.h>

#include "agentmon/tier.h"
#include "schema/document.h"

#define UNUSED __attribute__((unused))

enum field_shape {
    FIELD_VALUE,
    FIELD_LIST, /* of values; one bare value is a list of one */
    FIELD_MAP,
    FIELD_TIER,       /* a map whose keys apply to the tier in `variant` */
    FIELD_SHORT_MAP,  /* one bare value stands for its first key */
    FIELD_MAP_LIST,   /* one bare map is a list of one */
    FIELD_NAMED_MAPS, /* under keys that the writer chooses; `read` is called with each name */
    FIELD_IGNORED,
};

/* Text is stored as a `char *` that the struct owns, and every other type as an unsigned number. */
enum field_type {
    TYPE_TEXT,
    TYPE_COUNT,
    TYPE_SIZE,        /* in bytes */
    TYPE_DURATION,    /* in nanoseconds */
    TYPE_THOUSANDTHS, /* 0.5 is 500 */
    TYPE_CHOICE,
};

/* Which change of a setting lets an agent do more. A row that does not say errs towards a person's approval. */
enum loosening {
    LOOSER_IF_CHANGED,
    LOOSER_IF_HIGHER,
    LOOSER_IF_LOWER,
};

struct choice {
    const char *word; /* NULL ends a table */
    unsigned value;
};

/* A place in a struct. */
struct member {
    size_t offset, size;
    size_t tier_stride;  /* not 0 if each tier has a value of its own */
    size_t count_offset; /* of a heap array, whose elements have `size` bytes */
};

// clang-format off
#define PLACE(type, name)            (((type *)0)->name)
#define MEMBER(type, name)           {.offset = offsetof(type, name), .size = sizeof(PLACE(type, name))}
#define PER_TIER(type, array, name)  {offsetof(type, name), sizeof(PLACE(type, name)), sizeof(*PLACE(type, array)), 0}
#define ARRAY(type, name, count)     {offsetof(type, name), sizeof(*PLACE(type, name)), 0, offsetof(type, count)}

#define COUNT(from, to)              .type = TYPE_COUNT, .least = (from), .most = (to)
#define SIZE(from, to)               .type = TYPE_SIZE, .least = (from), .most = (to)
#define DURATION(from, to)           .type = TYPE_DURATION, .least = (from), .most = (to)
#define THOUSANDTHS(from, to)        .type = TYPE_THOUSANDTHS, .least = (from), .most = (to)
#define CHOICE(...)                  .type = TYPE_CHOICE, .choices = (const struct choice[]){__VA_ARGS__, {0}}
// clang-format on

/* Each map is read with a copy, so `object` and `tier` hold until that map ends. */
struct reading {
    const struct document_kind *kind;
    struct problem *problem;
    void *object;  /* the struct that the rows' members are in */
    void *context; /* for the caller's own readers */
    enum tier tier;
    const struct field *root;
};

/* Returns 0, or -EINVAL with the reading's problem written. It must copy what it keeps of `value`. */
typedef int field_reader(struct reading *reading, const struct field *field, const struct value *value);

struct field {
    const char *key; /* NULL ends a table */
    enum field_shape shape;
    enum field_type type;
    struct member member;
    const struct field *fields; /* of a map */
    const char *about;          /* its description in the CRD */

    uint64_t least, most;
    const struct choice *choices;
    bool (*accepts)(const char *text);
    const char *(*fault)(const char *text); /* for a `read` that quotes nothing: returns what is wrong, or NULL */
    const char *wanted;                     /* follows "KEY takes" in a refusal; a count or a choice can do without */
    const char *refusal;                    /* or else the whole message, in which a %s is the value */
    const char *if_missing;                 /* makes the key required, with this message */
    bool ignores_case;                      /* of a choice */
    bool may_be_off;                        /* `off` is read as 0 */

    enum loosening looser;
    /* The default. Where 0 is below `least`, it means no limit. A value per tier has a second one for live. */
    uint64_t initial, initial_at_live;
    struct member copy; /* where settings_copy puts it */
    uint64_t copy_unit; /* what it divides by, if not 0 */

    field_reader *read;   /* replaces the reader of the type; for a map, runs before its keys */
    field_reader *finish; /* runs after the contents of a map or a list */
    int variant;          /* tells apart the rows that share a reader */
};

/*
 * Reads `value` into `reading.object`, which must have its defaults already. Returns 0, or -EINVAL with the first
 * problem. The caller owns what was stored, even after a failure.
 */
int schema_read(const struct field *root, const struct value *value, struct reading reading);

/* Makes `entry`, with its defaults, the object of the map that is being entered. Returns 0. */
int schema_enter(struct reading *reading, const struct field *map, void *entry);
