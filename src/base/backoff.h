#pragma once

/* How long to wait after `failures` in a row. Times are in nanoseconds. */

#include <stdint.h>

/* Returns `first` after one failure, and twice as much after each further one, up to `longest`. */
uint64_t backoff(unsigned failures, uint64_t first, uint64_t longest);

/* Returns a random time in the second half of that, so that hosts which failed together do not come back together. */
uint64_t backoff_spread(unsigned failures, uint64_t first, uint64_t longest);
