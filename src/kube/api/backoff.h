#pragma once

#include <stdint.h>

/* Nanoseconds to wait after that many failures in a row: up to 0.5 s after the first, doubling to 30 s. The second half
 * of each wait is random, so that nodes which failed together do not come back together. */
uint64_t kube_backoff(unsigned failures);
