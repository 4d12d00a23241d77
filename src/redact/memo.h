#pragma once

/* Short texts that have been searched in vain. They are compared whole, and a new one may take the place of another. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MEMO_PLACES 509

/* Starts zeroed. */
struct memo {
    struct {
        uint8_t size;
        char text[63];
    } places[MEMO_PLACES];
};

bool memo_has(const struct memo *memo, const char *text, size_t size);
void memo_add(struct memo *memo, const char *text, size_t size);
