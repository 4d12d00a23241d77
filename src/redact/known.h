#pragma once

/*
 * Secrets that are known by their value. Letter case does not count, and nor do dots that were put in, since that is
 * what becomes of a value in a host name. Each byte may be escaped once, as in a URL, in JSON or for a shell.
 */

#include <stdint.h>

#include "redact/masks.h"

enum secrecy {
    SECRECY_NONE,
    SECRECY_DOUBTFUL, /* it reads like a setting, so targets keep it and arguments do not */
    SECRECY_FULL,
};

struct known_value {
    char *kind, *text;
    size_t size;
    enum secrecy secrecy;
};

/* Starts zeroed. */
struct known_values {
    struct known_value *list;
    size_t count, shortest;
    uint8_t first_bytes[256];        /* the highest secrecy of the values that begin so */
    const struct known_values *also; /* borrowed; may be NULL */
};

/* Copies both texts. A value that is short enough to turn up by chance is left out. */
void known_add(struct known_values *known, const char *kind, const char *value, enum secrecy secrecy);

/* Wipes the values, and leaves it empty. */
void known_release(struct known_values *known);

/* Finds those of at least that secrecy. `known` may be NULL. */
void known_find(const struct known_values *known, enum secrecy least, const char *text, size_t size,
                struct masks *masks);
