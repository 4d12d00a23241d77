#pragma once

/* The credentials that a person has revoked. */

#include "store/store.h"

struct revocation {
    char *name, *by, *reason; /* `reason` may be NULL */
    uint64_t since;           /* wall time */
};

/* Returns an array, for the caller to free with its texts. */
int store_load_revocations(struct store *store, struct revocation **ret, size_t *ret_count);

void store_forget_revocations(struct store *store);
void store_put_revocation(struct store *store, const struct revocation *revocation);
