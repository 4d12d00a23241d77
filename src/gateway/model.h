#pragma once

/* Tells requests to a model from all others. A `url` is the upstream followed by the request's decoded path. */

#include <stdbool.h>

#include "base/buffer.h"

/*
 * Whether Anthropic, OpenAI or Gemini would answer it at once, with a model's words or a count of tokens. In doubt it
 * is not, since a placeholder that some other server stores would be damage. `body` is JSON_SOUND.
 */
bool is_model_request(const char *url, const char *body);

/* Whether a provider might take tools at this path. In doubt it does. */
bool is_model_path(const char *url);

/* Whether any lenient reader could find a model request in the body, which is not empty. */
bool model_might_read(const struct buffer *body, const char *content_type);
