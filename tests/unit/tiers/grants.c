#include <criterion/criterion.h>

#include "tiers/grants.h"
#include "tiers/holds.h"
#include "tiers/host.h"

TestSuite(grants, .init = host_begin, .fini = host_end);

static void regrant(struct tenant *tenant, enum tier granted) {
    agent_regrant(&host.tiers, tenant->agent, granted, TIER_NONE, &(struct cause){.by = "ann", .reason = "reviewed"},
                  host.now);
    host_sync();
}

Test(grants, the_tier_follows_the_grant_and_leaves_no_hold) {
    struct tenant *pod = start("web", TIER_LEASHED);

    regrant(pod, TIER_PRACTICE);
    expect_tier(pod, TIER_PRACTICE);
    regrant(pod, TIER_LIVE);
    expect_tier(pod, TIER_LIVE);
    cr_expect(!host.tiers.holds && host.alerts_raised == 0);
}

Test(grants, lowering_and_raising_the_grant_undoes_no_drop_though_there_is_no_hold) {
    struct tenant *pod = start("web", TIER_LEASHED);

    pod->agent->hold_only_agent = true;
    try_unlisted(pod, 1);
    regrant(pod, TIER_PRACTICE);
    host_reboot();
    regrant(pod, TIER_LIVE);
    expect_tier(pod, TIER_PRACTICE);
    cr_expect_null(host.tiers.holds);
    cr_expect_eq(pod->agent->granted, TIER_LIVE);
}

Test(grants, a_raise_stops_at_the_workloads_hold) {
    struct tenant *fallen = start("web", TIER_LIVE), *sibling = start("web", TIER_PRACTICE);

    try_tripwire(fallen, 1);
    regrant(sibling, TIER_LIVE);
    expect_tier(sibling, TIER_LEASHED);
}

Test(grants, a_raise_waits_under_a_lockdown) {
    struct tenant *pod = start("web", TIER_LEASHED);

    lock("team", false);
    regrant(pod, TIER_LIVE);
    expect_tier(pod, TIER_PRACTICE);
    lift("team");
    expect_tier(pod, TIER_LIVE);
}

Test(grants, a_timed_promotion_does_not_bring_back_an_earlier_grant) {
    struct tenant *pod = start("web", TIER_LIVE);

    try_tripwire(pod, 1);
    promote_for(pod, TIER_LIVE, MINUTE);
    regrant(pod, TIER_PRACTICE);
    host_wait(2 * MINUTE);
    expect_tier(pod, TIER_PRACTICE);
    cr_expect_eq(pod->agent->granted, TIER_PRACTICE);
}
