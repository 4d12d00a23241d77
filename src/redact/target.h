#pragma once

/*
 * Masks secrets in what an agent tried to reach. Policies are written from targets, so less counts than in other text:
 * a key's shape, a known value, and a value that follows its name and `=`. From one thread only.
 *
 * Each returns a masked copy, or NULL if there is nothing to mask. `known` may be NULL.
 */

#include "redact/known.h"

/* Of a file, a socket or a request. */
char *redact_path(const char *path, const struct known_values *known);

/* In lower case, as the hooks report it. */
char *redact_host_name(const char *name, const struct known_values *known);
