#pragma once

/*
 * The refusals that may yet make a swarm. Their times count from a boot, so they are kept for that boot only. Those of
 * pods are left to the cluster.
 */

#include "store/store.h"

/* Puts those that have changed. Once that is committed, call witnesses_mark_stored. */
void store_put_witnesses(struct store *store, const struct tiers *tiers, const char *boot_id, uint64_t now);
void witnesses_mark_stored(struct tiers *tiers);

/* After store_load. Also brings back the ended agents that still count. */
int store_load_witnesses(struct store *store, struct tiers *tiers, const char *boot_id);
