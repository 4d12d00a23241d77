#include <criterion/criterion.h>

#include "store/witnesses.h"
#include "tiers/host.h"
#include "tiers/witnesses.h"

TestSuite(stored_witnesses, .init = host_begin, .fini = host_end);

static void restart_in(const char *boot_id) {
    store_put_witnesses(host.store, &host.tiers, "first", host.now);
    cr_assert_null(store_commit(host.store));
    host_restart_daemon();
    cr_assert_eq(store_load_witnesses(host.store, &host.tiers, boot_id), 0);
}

Test(stored_witnesses, the_latest_32_of_an_agent_come_back) {
    scan(start("ann", TIER_PRACTICE), 1, 33);
    restart_in("first");
    cr_expect_null(pattern_find(&host.tiers, "team", "connect 1"));
    cr_expect(pattern_find(&host.tiers, "team", "connect 2") && pattern_find(&host.tiers, "team", "connect 33"));
}

Test(stored_witnesses, a_repeated_refusal_is_stored_again_only_after_some_seconds) {
    struct tenant *ann = start("ann", TIER_LIVE);

    try_unlisted(ann, 1);
    witnesses_mark_stored(&host.tiers);
    host_wait(SECOND);
    try_unlisted(ann, 1);
    cr_expect_not(ann->agent->witnesses_changed);
    host_wait(5 * SECOND);
    try_unlisted(ann, 1);
    cr_expect(ann->agent->witnesses_changed);
}

Test(stored_witnesses, those_of_another_boot_do_not) {
    try_unlisted(start("ann", TIER_LIVE), 1);
    restart_in("second");
    cr_expect_null(host.tiers.patterns);
}

Test(stored_witnesses, they_count_for_their_window_and_no_longer) {
    struct tenant *ann = start("ann", TIER_LIVE), *bob = start("bob", TIER_LIVE), *cy = start("cy", TIER_LIVE);

    try_unlisted(ann, 1);
    host_wait(4 * MINUTE);
    try_unlisted(bob, 1);
    restart_in("first");
    host_wait(2 * MINUTE);
    try_unlisted(cy, 1);
    expect_tier(bob, TIER_LIVE);
    try_unlisted(ann, 1);
    expect_tier(bob, TIER_LEASHED);
}
