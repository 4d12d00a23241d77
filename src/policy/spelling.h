#pragma once

/* Writes paths and text as a policy file takes them. The caller frees each result. */

#include "policy/path.h"

/*
 * The rule for a real path, with the place's variables where they apply, and with no character that would be taken for
 * a wildcard. NULL if no rule can spell it: an agent can choose such a name.
 */
char *spell_path(const char *path, const struct policy_place *place);

/* The same, for all paths that begin with `start`. */
char *spell_prefix(const char *start, const struct policy_place *place);

/* False for text with control characters, or with what the record writes for a stray byte. */
bool spell_is_legible(const char *text);

/* One YAML value that is also safe in a [list], and on a terminal. */
char *spell_value(const char *text);
