#pragma once

/*
 * The latest time and the names in a gzipped segment, so that a search can pass it by. The time is the highest of any
 * line, and so holds however the wall clock has stepped.
 */

#include "record/filter.h"

/* Makes one unless the segment has one that fits it. `opened` is NULL, or the segment's lines, all unread. */
int summary_ensure(int directory_fd, uint64_t first, struct lines *opened);
int summary_remove(int directory_fd, uint64_t first);

/* False if there is no summary that fits the segment. */
bool summary_rules_out(int directory_fd, uint64_t first, const struct filter *filter);
