#pragma once

/* Where a text holds secrets. Every search sees the text as it was given, so no mask can hide a secret from another. */

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define MASK_START "[masked:"
#define MASK(kind) MASK_START kind "]"

struct mask {
    size_t start, end;
    const char *kind;
    size_t number; /* of those that start together, the one that was added first gives its kind */
};

/* Starts zeroed. */
struct masks {
    struct mask *list;
    size_t count;
};

/* Borrows `kind`. Masks may come in any order. */
void masks_add(struct masks *masks, size_t start, size_t end, const char *kind);
void masks_release(struct masks *masks);

/* Puts them in order. Those that overlap become one, of the kind of the first. */
void masks_merge(struct masks *masks);

/*
 * Returns a copy of any `size` bytes, with the merged masks and a final NUL; NULL if there are none. It empties
 * `masks`. `ret_size` may be NULL.
 */
char *masks_apply(struct masks *masks, const char *text, size_t size, size_t *ret_size);

static inline bool has_mask(const char *text) {
    return text && strstr(text, MASK_START);
}
