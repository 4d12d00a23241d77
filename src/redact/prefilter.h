#pragma once

/*
 * Spares most texts a search by redact_text. Without the JIT, which the systemd unit denies, that costs 3,000
 * instructions a byte. From one thread only.
 */

#include <stdbool.h>
#include <stddef.h>

/* False only if redact_text would mask nothing. */
bool prefilter_may_mask(const char *text);

/* redact_is_secret_name, with a memory of the names that were not. */
bool prefilter_is_secret_name(const char *name, size_t size);
