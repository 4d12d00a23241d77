#pragma once

/* Where a text holds secrets. Every search sees the text as it was given, so no mask can hide a secret from another. */

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define MASK_START "[masked:"
#define MASK(kind) MASK_START kind "]"

/* Starts zeroed. */
struct spans {
    struct span *list;
    size_t count;
};

/* Borrows `kind`. Spans may come in any order. */
void spans_add(struct spans *spans, size_t start, size_t end, const char *kind);

/*
 * Returns a copy of any `size` bytes, with masks and a final NUL; NULL if there is no span. Spans that overlap share
 * the mask of the first. It empties `spans`. `ret_size` may be NULL.
 */
char *spans_mask(struct spans *spans, const char *text, size_t size, size_t *ret_size);

static inline bool has_mask(const char *text) {
    return text && strstr(text, MASK_START);
}
