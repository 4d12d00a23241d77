#pragma once

/*
 * Masks secrets in text: by their shape, or by the name or the program's option that comes before them. It keeps honest
 * work's secrets out of the record; a secret with none of these passes. Any thread may call these.
 */

#include "redact/known.h"
#include "redact/pattern.h"

/* A copy of any `size` bytes, with masks and a final NUL; NULL if there is nothing to mask. `ret_size` may be NULL. */
char *redact_text(const char *text, size_t size, size_t *ret_size);

/* The same for a string, with the known values too. */
char *redact_text_knowing(const char *text, const struct known_values *known);

/* The search of redact_text alone. */
void redact_find(const char *text, size_t size, struct masks *masks);

/* Whether the value of this option, variable or field is likely a secret. */
bool redact_is_secret_name(const char *name, size_t size);

/* Only what is a secret beyond doubt, for text that must still work once it is masked. */
const struct redact_pattern *redact_certain_secrets(void);
