#pragma once

#include "store/store.h"

/*
 * Sets that much disk space aside for the database to grow into, and as much for its write-ahead log, so that commits
 * succeed on a full disk. Call it from time to time, between transactions: it takes what has been used anew.
 */
int store_reserve(struct store *store, uint64_t bytes);
