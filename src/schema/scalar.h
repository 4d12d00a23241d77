#pragma once

/* Reads one value by the type of its row. */

#include "schema/schema.h"

/* Checks the value and stores it in the row's member. Returns 0 or -EINVAL, as any field_reader. */
int scalar_read(struct reading *reading, const struct field *field, const struct value *value);

/* Writes the problem "KEY takes WANTED, not VALUE", and returns -EINVAL. Not for a key whose value is a secret. */
int scalar_refuse(struct reading *reading, const struct field *field, const struct value *value, const char *wanted);

/* Returns the address of the row's member, or for a list that of a new, zeroed element. The object owns it. */
void *scalar_target(const struct reading *reading, const struct field *field);

/* Returns whether the text is `off`, or `false`, which is how tools that turn YAML into JSON write that. */
bool scalar_is_off(const char *text);
