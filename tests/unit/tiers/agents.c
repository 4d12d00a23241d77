/* Names, holds and promotions. */

#include "tiers/agents.h"

#include <criterion/criterion.h>

#include "tiers/holds.h"
#include "tiers/host.h"

TestSuite(agents, .init = host_begin, .fini = host_end);

static enum tier held_at(const char *workload) {
    const struct hold *hold = hold_find(&host.tiers, "team", workload);

    return hold ? hold->tier : TIER_NONE;
}

Test(agents, an_agent_takes_the_first_free_name_in_its_workspace) {
    struct tenant *first = start("coder", TIER_LIVE);

    cr_expect_str_eq(first->agent->name, "coder");
    cr_expect_str_eq(start("coder", TIER_LIVE)->agent->name, "coder-2");
    cr_expect_str_eq(start("coder-3", TIER_LIVE)->agent->name, "coder-3");
    cr_expect_str_eq(start("coder", TIER_LIVE)->agent->name, "coder-4");
    cr_expect_str_eq(start("coder-2", TIER_LIVE)->agent->name, "coder-2-2");
    cr_expect_str_eq(start_in("other", "coder", TIER_LIVE)->agent->name, "coder");
    cr_expect_eq(agent_find(&host.tiers, "team", "coder"), first->agent);
    stop(first);
    cr_expect_null(agent_find(&host.tiers, "team", "coder"));
    cr_expect_str_eq(start("coder", TIER_LIVE)->agent->name, "coder");
}

Test(agents, a_hold_binds_new_agents_of_one_workload_only) {
    struct tenant *fallen = start("coder", TIER_LIVE), *sibling = start("coder", TIER_LIVE);

    try_tripwire(fallen, 1);
    stop(fallen);
    host_wait(DAY);
    host_restart_daemon();
    expect_tier(sibling, TIER_LIVE);
    host_reboot();
    expect_tier(sibling, TIER_LEASHED);
    expect_tier(start("coder", TIER_LIVE), TIER_LEASHED);
    expect_tier(start("coder", TIER_PRACTICE), TIER_PRACTICE);
    expect_tier(start("tester", TIER_LIVE), TIER_LIVE);
    expect_tier(start_in("other", "coder", TIER_LIVE), TIER_LIVE);
}

Test(agents, an_agent_that_starts_under_a_hold_settles_as_after_a_drop) {
    demote(start("coder", TIER_LIVE), TIER_LEASHED);
    host_wait(HOUR);
    struct tenant *held = start("coder", TIER_LIVE);

    try_unlisted(held, 1);
    expect_tier(held, TIER_LEASHED);
    host_wait(MINUTE);
    try_unlisted(held, 2);
    expect_tier(held, TIER_PRACTICE);
    cr_expect_eq(held_at("coder"), TIER_PRACTICE);
}

Test(agents, a_labelled_agent_comes_under_the_hold_when_it_is_not_running) {
    struct tenant *idle = start("unit", TIER_LIVE), *busy = start("unit", TIER_LIVE);

    agent_set_waiting(&host.tiers, idle->agent, true, host.now);
    try_tripwire(start("unit", TIER_LIVE), 1);
    expect_tier(idle, TIER_LEASHED);
    expect_tier(busy, TIER_LIVE);
    agent_set_waiting(&host.tiers, busy->agent, true, host.now);
    host_sync();
    expect_tier(busy, TIER_LEASHED);
}

Test(agents, a_promotion_voids_the_drop_lifts_the_hold_and_arms_every_target_again) {
    struct tenant *coder = start("coder", TIER_LEASHED);

    for (int round = 0; round < 3; round++) {
        try_unlisted(coder, 1);
        expect_tier(coder, TIER_PRACTICE);
        promote(coder, TIER_LEASHED);
        expect_tier(coder, TIER_LEASHED);
        cr_expect_eq(held_at("coder"), TIER_NONE);
    }
}

Test(agents, a_drop_that_is_read_after_the_promotion_does_not_undo_it) {
    struct tenant *coder = start("coder", TIER_LEASHED);

    host.stalled = true;
    try_unlisted(coder, 1);
    promote(coder, TIER_LEASHED);
    expect_tier(coder, TIER_LEASHED);
    cr_expect_eq(held_at("coder"), TIER_NONE);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(agents, refusals_from_before_a_promotion_make_no_swarm) {
    struct tenant *read = start("read", TIER_LIVE), *unread = start("unread", TIER_LIVE);

    try_unlisted(read, 1);
    promote(read, TIER_LIVE);
    host.stalled = true;
    try_unlisted(unread, 1);
    promote(unread, TIER_LIVE);
    try_unlisted(start("bob", TIER_LIVE), 1);
    try_unlisted(start("cy", TIER_LIVE), 1);
    cr_expect_eq(host.alerts_raised, 0);
}

Test(agents, the_epoch_wraps_past_zero) {
    struct tenant *coder = start("coder", TIER_LIVE);

    coder->agent->epoch = UINT16_MAX;
    promote(coder, TIER_LIVE);
    expect_tier(coder, TIER_LIVE);
}

Test(agents, a_promotion_may_go_part_of_the_way_or_above_the_grant) {
    struct tenant *coder = start("coder", TIER_LIVE), *junior = start("junior", TIER_PRACTICE);

    demote(coder, TIER_PRACTICE);
    promote(coder, TIER_LEASHED);
    expect_tier(coder, TIER_LEASHED);
    cr_expect_eq(coder->agent->granted, TIER_LIVE);
    cr_expect_eq(held_at("coder"), TIER_LEASHED);
    promote(junior, TIER_LIVE);
    cr_expect_eq(junior->agent->granted, TIER_LIVE);
}

Test(agents, the_hold_stays_as_low_as_the_lowest_fallen_sibling) {
    struct tenant *low = start("coder", TIER_LIVE), *middle = start("coder", TIER_LIVE);

    start("coder", TIER_PRACTICE);
    demote(low, TIER_PRACTICE);
    demote(middle, TIER_LEASHED);
    cr_expect_eq(held_at("coder"), TIER_PRACTICE);
    promote(low, TIER_LIVE);
    expect_tier(middle, TIER_LEASHED);
    cr_expect_eq(held_at("coder"), TIER_LEASHED);
    promote(middle, TIER_LIVE);
    cr_expect_eq(held_at("coder"), TIER_NONE);
}

Test(agents, an_agent_promoted_part_of_the_way_does_not_gain_the_rest_by_a_restart) {
    struct tenant *first = start("coder", TIER_LEASHED);

    try_unlisted(first, 1);
    stop(first);
    struct tenant *second = start("coder", TIER_LIVE);
    promote(second, TIER_LEASHED);
    stop(second);
    expect_tier(start("coder", TIER_LIVE), TIER_LEASHED);
}
