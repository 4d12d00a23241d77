#pragma once

/*
 * A thread that gzips, summarizes and removes closed segments. After a crash at any point, each that is left is whole
 * in at least one of its two forms, and none is missing between two others. What fails is tried again each minute.
 */

#include <stdint.h>

struct archiver;

/* Borrows `directory_fd` until it is stopped. */
int archiver_start(int directory_fd, struct archiver **ret);

/* Every segment before `open_first` is closed. */
void archiver_wake(struct archiver *archiver, uint64_t open_first);

/* Removes the closed segments that begin at or before line `through`. */
void archiver_prune(struct archiver *archiver, uint64_t through);

/* Abandons the work in hand, so that it returns at once. */
void archiver_stop(struct archiver *archiver);
