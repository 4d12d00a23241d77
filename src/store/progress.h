#pragma once

/* How much of what the kernel has reported the stored state takes in. */

#include "store/store.h"

struct progress {
    uint64_t ring;     /* its id: the rest means nothing to any other */
    uint64_t scanned;  /* a position in it */
    uint64_t alive_at; /* boot time up to which outages have been recorded */
};

void store_put_progress(struct store *store, struct progress progress);

/* All zero if what is stored is of another ring. */
struct progress store_find_progress(struct store *store, uint64_t ring);
