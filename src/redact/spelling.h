#pragma once

#include <stddef.h>

#define LONGEST_SPELLING (sizeof("\\u0000") - 1)

/* How many bytes at the start of the text spell this one, as itself, `%2F`, `\/` or `\u002f`; or 0. */
size_t spelling_of(char byte, const char *text, size_t size);
