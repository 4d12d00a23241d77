#pragma once

/* Promotions and lifts that are stored but may not be in the kernel, whose lower ceiling would pass for a drop. */

#include "store/store.h"

struct raise {
    uint64_t ceiling; /* the kernel's word that it replaces */
    uint64_t at;      /* boot time */
    bool thaws;
};

void store_put_raise(struct store *store, uint64_t serial, struct raise raise);
void store_forget_raises(struct store *store);

/* All zero if there is none. */
struct raise store_find_raise(struct store *store, uint64_t serial);
