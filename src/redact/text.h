#pragma once

/*
 * Masks secrets in text: by their shape, or by the name that comes before them. It keeps honest work's secrets out of
 * the record; a secret with neither a known shape nor a telling name passes. Any thread may call these.
 */

#include <stdbool.h>
#include <stddef.h>

#include "redact/pattern.h"

/* A copy of any `size` bytes, with masks and a final NUL; NULL if there is nothing to mask. `ret_size` may be NULL. */
char *redact_text(const char *text, size_t size, size_t *ret_size);

/* Whether the value of this option, variable or field is likely a secret. */
bool redact_is_secret_name(const char *name, size_t size);

/* Only what is a secret beyond doubt, for text that must still work once it is masked. */
const struct redact_pattern *redact_certain_secrets(void);
