#pragma once

/* What this node knows of the cluster and has yet to tell it, as texts under keys. */

#include "store/store.h"

int store_load_cluster(struct store *store, void (*loaded)(void *context, const char *key, const char *state),
                       void *context);

/* Adds to the transaction. A NULL `state` removes the key. */
void store_put_cluster(struct store *store, const char *key, const char *state);
