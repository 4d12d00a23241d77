#pragma once

/* The store's file, which others may move, delete or write over while it is open. */

#include "store/store.h"

#define REPLACED_SUFFIX ".replaced"

/*
 * If anyone else has changed the file, writes it anew from memory, and returns 1. What stood in its place gets
 * REPLACED_SUFFIX. It does nothing, and returns 0, while changes wait for their commit. Logs nothing.
 */
int store_mend(struct store *store);

/* Makes `to`, a copy of one committed state of the store at `path`, which may be in use. Logs why it failed. */
int store_back_up(const char *path, const char *to);
