#pragma once

/* What is not searched for secrets, since a change would break the request and hide nothing that the upstream lacks. */

#include <stdbool.h>

#include "base/buffer.h"

/* An id that the upstream issued, and wants back. */
bool is_verbatim_header(const char *name);

/*
 * If `object`, in valid JSON, is a model's thinking or its summary of the conversation, or a streamed part of one: the
 * text that the provider signs. Otherwise NULL.
 */
const char *text_to_be_signed(const char *object);

/* The same, but only if the block has its signature. */
const char *signed_text(const char *object);

/* A JSON string that is a file or ciphertext in base64, where patterns match only by chance. `key` may be empty. */
bool is_encoded_data(const struct buffer *key, const struct buffer *value);
