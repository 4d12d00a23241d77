#pragma once

/*
 * Finds the secrets in a text, and cuts each into the pieces that placeholders stand for. A piece holds nothing that
 * JSON escapes, so it can be put back into a string as it is, however often that string has been quoted.
 */

#include "base/buffer.h"
#include "redact/pattern.h"

/* Appends them; some may overlap. `name` is the text's JSON key, which may be empty. */
void pieces_find(struct redaction *redaction, const struct buffer *name, const struct buffer *text,
                 struct masks *pieces);
