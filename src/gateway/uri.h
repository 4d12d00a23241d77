#pragma once

/* The target of a request, normalised once. What is sent is made from these parts, never from the agent's spelling. */

#include <stdbool.h>

#include "base/buffer.h"

#define MAX_TARGET_BYTES 8192

struct uri {
    char *route;
    struct buffer path;  /* decoded UTF-8 with no empty or dot segment; empty, or else it begins with a slash */
    struct buffer query; /* as given, from the question mark on */
};

/* Returns NULL, or a sentence on what is wrong. `target` starts zeroed, and must be released either way. */
const char *uri_parse(const char *text, struct uri *target);
void uri_release(struct uri *target);

/* Appends the path and the query as they are sent. */
void uri_encode(const struct uri *target, struct buffer *out);

/* A percent sign that begins no escape stays, and makes the result false. */
bool percent_decode(const char *text, size_t size, struct buffer *out);

/* Escapes all but letters, digits, `-._~` and what is in `kept`. */
void percent_encode(const char *text, size_t size, const char *kept, struct buffer *out);
