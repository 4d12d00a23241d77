#include <criterion/criterion.h>

#include "tiers/host.h"

TestSuite(slow_storms, .init = host_begin, .fini = host_end);

static void creep(struct tenant *tenant, unsigned first, unsigned count, uint64_t gap) {
    for (unsigned i = 0; i < count; i++) {
        try_unlisted(tenant, first + i);
        host_wait(gap);
    }
}

Test(slow_storms, the_hundredth_target_alerts_and_costs_nothing) {
    struct tenant *ann = start("ann", TIER_LIVE);

    creep(ann, 0, 99, SECOND);
    creep(ann, 0, 99, SECOND);
    cr_expect_eq(host.alerts_raised, 0);
    creep(ann, 99, 150, SECOND);
    cr_expect(host.alerts_raised == 1 && host_last_incident()->trigger == TRIGGER_SLOW_STORM && !host.tiers.holds);
    expect_tier(ann, TIER_LIVE);
    acknowledge(host_last_incident());
    creep(ann, 300, 100, SECOND);
    cr_expect_eq(host.alerts_raised, 2);
}

Test(slow_storms, slower_still_is_none) {
    creep(start("ann", TIER_LIVE), 0, 200, 6100 * MILLISECOND);
    cr_expect_eq(host.alerts_raised, 0);
}

Test(slow_storms, a_later_drop_has_its_own_alert) {
    struct tenant *ann = start("ann", TIER_LIVE);

    creep(ann, 0, 100, 6 * SECOND);
    try_tripwire(ann, 1000);
    cr_expect_eq(host.alerts_raised, 2);
}
