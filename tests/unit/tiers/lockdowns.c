#include <criterion/criterion.h>

#include "tiers/host.h"
#include "tiers/lockdowns.h"

TestSuite(lockdowns, .init = host_begin, .fini = host_end);

Test(lockdowns, one_covers_its_workspace_and_newcomers_through_every_restart) {
    struct tenant *ann = start("ann", TIER_LIVE), *outsider = start_in("other", "ann", TIER_LIVE);

    lock("team", false);
    host_restart_daemon();
    host_reboot();
    struct tenant *bob = start("bob", TIER_LEASHED);
    expect_tier(ann, TIER_PRACTICE);
    expect_tier(bob, TIER_PRACTICE);
    expect_tier(outsider, TIER_LIVE);
    cr_expect_str_eq(lockdown_over(&host.tiers, "team")->reason, "reviewed");
    lift("team");
    host_reboot();
    expect_tier(ann, TIER_LIVE);
    expect_tier(bob, TIER_LEASHED);
    cr_expect(!host.tiers.holds && !host.tiers.lockdowns && host.alerts_raised == 0);
}

Test(lockdowns, a_lift_restores_no_drop_from_before_or_during_it) {
    struct tenant *early = start("early", TIER_LIVE), *unread = start("unread", TIER_LIVE);
    struct tenant *during = start("during", TIER_LIVE), *demoted = start("demoted", TIER_LIVE);

    try_tripwire(early, 1);
    host.stalled = true;
    try_tripwire(unread, 2);
    lock("team", false);
    demote(demoted, TIER_LEASHED);
    host.stalled = true;
    try_tripwire(during, 3);
    host_crash();
    host_restart_daemon();
    struct tenant *held = start("early", TIER_LIVE);
    lift("team");
    host_wait(MINUTE);
    try_tripwire(early, 1);
    try_tripwire(during, 3);
    expect_tier(early, TIER_LEASHED);
    expect_tier(unread, TIER_LEASHED);
    expect_tier(during, TIER_LEASHED);
    expect_tier(demoted, TIER_LEASHED);
    expect_tier(held, TIER_LEASHED);
}

Test(lockdowns, two_overlap_and_each_is_lifted_alone) {
    struct tenant *ann = start("ann", TIER_LIVE), *outsider = start_in("other", "ann", TIER_LIVE);

    lock("team", false);
    lock(ALL_WORKSPACES, true);
    lock(ALL_WORKSPACES, false);
    host_restart_daemon();
    cr_expect(ann->agent->frozen && outsider->agent->frozen && !start("new", TIER_LIVE)->agent->frozen);
    lift(ALL_WORKSPACES);
    cr_expect(!ann->agent->frozen && !outsider->agent->frozen);
    expect_tier(ann, TIER_PRACTICE);
    expect_tier(outsider, TIER_LIVE);
    lift("team");
    expect_tier(ann, TIER_LIVE);
}

Test(lockdowns, a_signal_that_is_read_only_after_the_lift_still_costs_a_tier) {
    struct tenant *ann = start("ann", TIER_LIVE), *bob = start("bob", TIER_LIVE);

    lock("team", false);
    host.stalled = true;
    try_tripwire(ann, 1);
    lift("team");
    expect_tier(ann, TIER_LEASHED);
    expect_tier(bob, TIER_LIVE);
}
