#pragma once

/* Host names. */

#include <stdbool.h>

/* Puts a name in lower case and drops its last dot. Returns NULL, or the rest of a sentence on why it is no name. */
const char *domain_normalize(char *name);

/* The functions below take a name in that form. */

/* What follows the first label, or NULL. */
const char *domain_parent(const char *name);

/* Whether unrelated people can own the names below it, as with `co.uk` and `github.io`. */
bool domain_is_public_suffix(const char *name);

/* The end of `name` that one owner registered, or all of it if there is none. */
const char *registrable_domain(const char *name);
