#include "base/backoff.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"

uint64_t backoff(unsigned failures, uint64_t first, uint64_t longest) {
    uint64_t wait = first;

    for (unsigned i = 1; i < failures && wait < longest; i++)
        wait = MIN(2 * wait, longest);
    return wait;
}

uint64_t backoff_spread(unsigned failures, uint64_t first, uint64_t longest) {
    uint64_t wait = backoff(failures, first, longest);

    return wait - arc4random_uniform(wait / 2 / MILLISECOND) * MILLISECOND;
}
