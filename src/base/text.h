#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* What follows `prefix` in `text`, or NULL if it does not begin so. */
const char *text_after(const char *text, const char *prefix);

/* Whether `path` is `root` or lies below it. Both are absolute and clean. */
bool path_within(const char *path, const char *root);

/* The length of the well-formed UTF-8 character that begins `size` bytes, or 0 if there is none. */
size_t utf8_decode(const char *text, size_t size, uint32_t *ret_character);

/* A copy that is safe on a terminal: control characters, direction overrides and stray bytes become \xNN. */
char *text_printable(const char *text);

/* In decimal, for a small part of what printf costs. Returns the end, and writes no NUL there. */
#define MAX_DIGITS 20
char *text_put_number(char *out, uint64_t number);

/* Writes two digits for each byte, and a NUL. */
void text_put_hex(char *out, const uint8_t *bytes, size_t size);

/* Changes it in place, and returns it. */
char *text_lower(char *text);
