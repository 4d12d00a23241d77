#pragma once

/* Finds where a record goes on. Damage is logged and left in place for `log verify` to name; it is not an error. */

#include <stdbool.h>

#include "record/chain.h"

struct tail {
    struct chain chain;
    uint64_t first;      /* the segment to write to; it may not exist yet */
    uint64_t size;       /* of its whole lines */
    uint64_t unfinished; /* bytes after them */
};

/* -EPROTONOSUPPORT if the last line is of a newer format. */
int tail_find(int directory_fd, struct tail *ret);

/* Whether a newer release wrote the last line. Changes nothing. */
bool tail_is_newer(const char *directory);
