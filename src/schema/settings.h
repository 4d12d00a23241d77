#pragma once

/* A setting is a row that stores a number or a choice. What is here covers every one, so none can be forgotten. */

#include "schema/schema.h"

struct setting {
    const struct field *field; /* NULL ends a list */
    char path[96];             /* its keys, without that of a tier: limits.sendPerMinute */
};

/* Returns the settings of the struct that `fields` describes, in the order of its members. The caller frees them. */
struct setting *settings_list(const struct field *fields);

/* Returns the number in the member. The tier counts only where each has its own. */
uint64_t member_load(const void *object, struct member member, enum tier tier);
void member_store(void *object, struct member member, enum tier tier, uint64_t number);

/* Sets the defaults before a file is read, but for values per tier, whose defaults depend on the file. */
void settings_default(const struct field *fields, void *object);

/* Sets those once it is read. A default yields to what the file says of the other tier; practice is as leashed. */
void settings_default_tiers(const struct field *fields, void *object);

/* Returns the first setting that is looser in `new`, at `lowest` or above. Its field is NULL if there is none. */
struct setting settings_find_looser(const struct field *fields, const void *old, const void *new, enum tier lowest);

/* Writes each setting whose row has a `copy` into the struct `to`, and leaves the rest of that alone. */
void settings_copy(const struct field *fields, const void *object, void *to);
