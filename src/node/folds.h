#pragma once

/* Counts the repeats of each event in a stretch of the ring. */

#include "kernel/ring.h"

struct fold {
    const struct event *first;
    uint64_t count;
    uint32_t size, hash;
};

/* Returns a heap array, in the order of the first events. `*position` moves as with ring_next. */
struct fold *folds_of(const struct ring *ring, uint64_t *position, uint64_t end, size_t *ret_count);
