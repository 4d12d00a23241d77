#include "base/backoff.h"

#include <criterion/criterion.h>
#include <limits.h>

#include "base/clock.h"

Test(backoff, doubles_up_to_the_longest) {
    cr_expect_eq(backoff(1, SECOND, 30 * SECOND), SECOND);
    cr_expect_eq(backoff(2, SECOND, 30 * SECOND), 2 * SECOND);
    cr_expect_eq(backoff(5, SECOND, 30 * SECOND), 16 * SECOND);
    cr_expect_eq(backoff(6, SECOND, 30 * SECOND), 30 * SECOND);
    cr_expect_eq(backoff(UINT_MAX, SECOND, 30 * SECOND), 30 * SECOND);
}

Test(backoff, a_spread_wait_lies_in_the_second_half) {
    for (int draw = 0; draw < 200; draw++) {
        uint64_t wait = backoff_spread(3, SECOND, 30 * SECOND);

        cr_assert(wait > 2 * SECOND && wait <= 4 * SECOND);
    }
}
