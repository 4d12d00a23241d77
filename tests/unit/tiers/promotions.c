#include <criterion/criterion.h>

#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/host.h"
#include "tiers/promotions.h"

TestSuite(promotions, .init = host_begin, .fini = host_end);

static struct tenant *start_fallen(const char *workload) {
    struct tenant *tenant = start(workload, TIER_LEASHED);

    try_unlisted(tenant, 1);
    return tenant;
}

Test(promotions, a_timed_one_ends_without_the_daemon_and_is_no_drop) {
    struct tenant *ann = start("ann", TIER_PRACTICE);

    promote_for(ann, TIER_LIVE, HOUR);
    host_wait(59 * MINUTE);
    host_restart_daemon();
    expect_tier(ann, TIER_LIVE);
    host.stalled = true;
    host_wait(MINUTE);
    expect_tier(ann, TIER_PRACTICE);
    host_restart_daemon();
    cr_expect(ann->agent->tier == TIER_PRACTICE && ann->agent->granted == TIER_PRACTICE);
    cr_expect(!host.tiers.holds && host.alerts_raised == 0);
}

Test(promotions, a_reboot_ends_a_timed_one) {
    struct tenant *ann = start("ann", TIER_LEASHED);

    promote_for(ann, TIER_LIVE, HOUR);
    host_reboot();
    expect_tier(ann, TIER_LEASHED);
}

Test(promotions, agents_that_start_again_fall_back_at_the_same_time) {
    struct tenant *first = start_fallen("ann"), *service = start_fallen("service");

    promote_for(first, TIER_NONE, HOUR);
    promote_for(service, TIER_NONE, HOUR);
    host_wait(59 * MINUTE);
    stop(first);
    agent_set_waiting(&host.tiers, service->agent, true, host.now);
    struct tenant *second = start("ann", TIER_LIVE);
    expect_tier(second, TIER_LEASHED);
    expect_tier(service, TIER_LEASHED);
    host_wait(MINUTE);
    expect_tier(second, TIER_PRACTICE);
    expect_tier(service, TIER_PRACTICE);
    cr_expect_eq(tier_of(start("ann", TIER_LIVE)), TIER_PRACTICE);
}

Test(promotions, a_drop_ends_it_for_new_agents) {
    stop(start_fallen("ann"));
    promote_hold(hold_find(&host.tiers, "team", "ann"), TIER_NONE, &(struct cause){.until = host.now + HOUR});
    struct tenant *second = start("ann", TIER_LEASHED);
    expect_tier(second, TIER_LEASHED);
    try_unlisted(second, 1);
    cr_expect_eq(tier_of(start("ann", TIER_LEASHED)), TIER_PRACTICE);
}

Test(promotions, a_lent_grant_lasts_only_if_it_is_named) {
    struct tenant *ann = start("ann", TIER_PRACTICE), *bob = start("bob", TIER_PRACTICE);
    struct cause cause = {.by = "ann", .reason = "reviewed"};

    promote_for(ann, TIER_LEASHED, HOUR);
    promote_for(ann, TIER_LIVE, HOUR);
    promote_for(bob, TIER_LIVE, HOUR);
    cr_expect_not(promote_agent(&host.tiers, ann->agent, TIER_NONE, &cause));
    cr_expect(promote_agent(&host.tiers, bob->agent, TIER_LIVE, &cause));
    host_wait(HOUR);
    expect_tier(ann, TIER_PRACTICE);
    expect_tier(bob, TIER_LIVE);
}

Test(promotions, a_siblings_timed_one_keeps_the_hold) {
    struct tenant *first = start("ann", TIER_LEASHED), *second = start_fallen("ann");

    try_unlisted(first, 1);
    promote_for(first, TIER_NONE, HOUR);
    promote(second, TIER_LEASHED);
    host_wait(HOUR);
    cr_expect_eq(tier_of(start("ann", TIER_LEASHED)), TIER_PRACTICE);
}

Test(promotions, an_incident_concerns_its_agents_and_those_under_its_holds) {
    struct tenant *spared = start("ann", TIER_LEASHED), *fallen = start_fallen("ann");
    struct tenant *held = start("ann", TIER_LEASHED), *apart = start("bob", TIER_LEASHED);
    const struct incident *incident = host_last_incident();

    try_unlisted(apart, 2);
    cr_expect(incident_concerns(&host.tiers, incident, fallen->agent));
    cr_expect(incident_concerns(&host.tiers, incident, held->agent));
    cr_expect_not(incident_concerns(&host.tiers, incident, spared->agent));
    cr_expect_not(incident_concerns(&host.tiers, incident, apart->agent));
}
