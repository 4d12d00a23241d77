#pragma once

#include <stddef.h>

/* Returns a text for the caller to free. */
char *base64_encode(const void *bytes, size_t size);

/* Adds a NUL after the bytes. NULL if `text` is not base64. */
char *base64_decode(const char *text, size_t *ret_size);
