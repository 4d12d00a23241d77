#include "kube/api/backoff.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"

#define FIRST_WAIT (500 * MILLISECOND)
#define LONGEST_WAIT (30 * SECOND)

uint64_t kube_backoff(unsigned failures) {
    uint64_t wait = FIRST_WAIT;

    for (unsigned i = 1; i < failures && wait < LONGEST_WAIT; i++)
        wait = MIN(2 * wait, LONGEST_WAIT);
    return wait - arc4random_uniform(wait / 2 / MILLISECOND) * MILLISECOND;
}
