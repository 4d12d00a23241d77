#pragma once

/* What redaction leaves alone, since a mask would break the request and hide nothing that the upstream lacks. */

#include <stdbool.h>

#include "gateway/buffer.h"

/* An id that the upstream issued, and wants back. */
bool is_verbatim_header(const char *name);

/* The text of a model's signed thinking, if `object` is such a block in valid JSON; or NULL. */
const char *signed_thinking(const char *object);

/* A JSON string that is a file or ciphertext in base64, where patterns match only by chance. `key` may be empty. */
bool is_encoded_data(const struct buffer *key, const struct buffer *value);
