#pragma once

/*
 * Reads JSON where it lies. json-c would hide a repeated key, accept more than the standard does, and need many times
 * the body's size in memory. All text here is followed by a NUL.
 */

#include <stdbool.h>

#include "base/buffer.h"

#define MAX_JSON_DEPTH 256
#define MAX_JSON_KEYS 100000 /* of the objects that are open at one time */
#define UNICODE_ESCAPE (sizeof("\\u0000") - 1)

enum json_form {
    JSON_INVALID,
    JSON_TOO_COMPLEX, /* past a limit, and valid until there */
    JSON_SEVERAL,     /* as in JSON Lines */
    JSON_REPEATED_KEY,
    JSON_SOUND,
};

enum json_form scan_check(const char *text, size_t size);

/* Appends any bytes with JSON's escapes undone. A backslash that begins none stays. */
void scan_unescape(const char *text, size_t size, struct buffer *out);

/* The rest is for text that scan_check found valid. A value is the address of its first byte. */

const char *scan_first(const char *text);
const char *scan_end(const char *value);

/* Steps through an array or an object: `for (struct member m = {0}; scan_next(parent, &m);)`. */
struct member {
    const char *key; /* a string, or NULL in an array */
    const char *value;
};
bool scan_next(const char *parent, struct member *member);

/* The value under a key that is spelled with no escape. NULL if there is none, or if `object` is NULL or no object. */
const char *scan_field(const char *object, const char *key);

/* Whether a value or a key, which may be NULL, is this string, spelled with no escape. */
bool scan_is(const char *value, const char *text);

/* Puts the string's content in place of what `out` had. Half a surrogate pair becomes U+FFFD. */
void scan_string(const char *value, struct buffer *out);

/* Appends any bytes as a JSON string. */
void scan_quote(const char *text, size_t size, struct buffer *out);
