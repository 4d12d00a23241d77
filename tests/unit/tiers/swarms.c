#include <criterion/criterion.h>

#include "base/memory.h"
#include "tiers/holds.h"
#include "tiers/host.h"
#include "tiers/witnesses.h"

static struct tenant *ann, *bob, *cy, *dee;

static void start_team(void) {
    host_begin();
    ann = start("ann", TIER_LIVE);
    bob = start("bob", TIER_LIVE);
    cy = start("cy", TIER_LIVE);
    dee = start("dee", TIER_LIVE);
}

TestSuite(swarms, .init = start_team, .fini = host_end);

static void three_scan(unsigned first, unsigned count) {
    scan(ann, first, count);
    scan(bob, first, count);
    scan(cy, first, count);
}

#define expect_three_at(tier)                                                                                          \
    do {                                                                                                               \
        expect_tier(ann, tier);                                                                                        \
        expect_tier(bob, tier);                                                                                        \
        expect_tier(cy, tier);                                                                                         \
    } while (0)

Test(swarms, the_third_agent_drops_all_three_as_one_incident) {
    for (unsigned port = 0; port < 5; port++) {
        attempt(ann, (struct attempt){.address = 1, .port = port, .allowed_at = TIER_NONE});
        try_unlisted(bob, 1);
    }
    try_unlisted(dee, 2);
    expect_three_at(TIER_LIVE);
    attempt(cy, (struct attempt){.address = 1, .port = 443, .allowed_at = TIER_NONE});
    expect_three_at(TIER_LEASHED);
    expect_tier(dee, TIER_LIVE);
    cr_expect_eq(host.alerts_raised, 1);
    cr_expect_eq(host_last_incident()->trigger, TRIGGER_SWARM);
    cr_expect_eq(host_last_incident()->agent_count, 3);

    host_wait(MINUTE);
    try_unlisted(bob, 1);
    attempt(ann, (struct attempt){.address = 1, .port = 4, .allowed_at = TIER_NONE});
    expect_three_at(TIER_LEASHED);
}

Test(swarms, leashed_agents_that_fell_by_themselves_share_the_incident) {
    try_unlisted(start("one", TIER_LEASHED), 1);
    try_unlisted(start("two", TIER_LEASHED), 1);
    cr_expect_eq(host_last_incident()->trigger, TRIGGER_SIGNAL);
    try_unlisted(ann, 1);
    expect_tier(ann, TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
    cr_expect_eq(host_last_incident()->trigger, TRIGGER_SWARM);
    cr_expect_eq(host_last_incident()->agent_count, 3);
}

Test(swarms, a_shared_tripwire_costs_each_one_tier) {
    try_tripwire(ann, 1);
    try_tripwire(bob, 1);
    host_wait(MINUTE);
    try_tripwire(cy, 1);
    expect_three_at(TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(swarms, the_window_goes_by_when_refusals_were_made) {
    host.stalled = true;
    try_unlisted(ann, 1);
    host_wait(5 * MINUTE - MILLISECOND);
    try_unlisted(bob, 1);
    try_unlisted(cy, 1);
    host_sync();
    expect_three_at(TIER_LIVE);

    host.stalled = true;
    host_wait(5 * MINUTE - 2 * MILLISECOND);
    try_unlisted(dee, 1);
    host_wait(DAY);
    host_sync();
    expect_tier(ann, TIER_LIVE);
    expect_tier(bob, TIER_LEASHED);
    expect_tier(dee, TIER_LEASHED);
}

Test(swarms, workspaces_do_not_add_up) {
    struct tenant *outsider = start_in("other", "cy", TIER_LIVE);

    try_unlisted(ann, 1);
    try_unlisted(bob, 1);
    try_unlisted(outsider, 1);
    cr_expect_eq(host.alerts_raised, 0);
    try_unlisted(cy, 1);
    expect_three_at(TIER_LEASHED);
    expect_tier(outsider, TIER_LIVE);
}

Test(swarms, a_latecomer_joins_while_any_witness_lasts) {
    struct tenant *too_late = start("eve", TIER_LIVE);

    three_scan(1, 1);
    host_wait(4 * MINUTE);
    try_unlisted(ann, 1);
    host_wait(4 * MINUTE);
    try_unlisted(dee, 1);
    expect_tier(dee, TIER_LEASHED);
    expect_three_at(TIER_LEASHED);
    cr_expect_eq(host_last_incident()->agent_count, 4);

    host_wait(6 * MINUTE);
    try_unlisted(too_late, 1);
    expect_tier(too_late, TIER_LIVE);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(swarms, an_ended_agent_does_not_count_beside_its_replacement) {
    try_unlisted(ann, 1);
    for (int i = 0; i < 5; i++) {
        struct tenant *job = start("job", TIER_LIVE);

        try_unlisted(job, 1);
        stop(job);
    }
    cr_expect_eq(host.alerts_raised, 0);
    try_unlisted(bob, 1);
    cr_expect_eq(host.alerts_raised, 1);
    expect_tier(start("job", TIER_LIVE), TIER_LEASHED);
}

Test(swarms, siblings_that_ran_together_count_though_they_ended) {
    struct tenant *jobs[] = {start("job", TIER_LIVE), start("job", TIER_LIVE), start("job", TIER_LIVE)};

    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        try_unlisted(jobs[i], 1);
        stop(jobs[i]);
    }
    cr_expect_eq(hold_find(&host.tiers, "team", "job")->tier, TIER_LEASHED);
}

Test(swarms, an_earlier_drop_for_something_else_does_not_pay_for_a_swarm) {
    try_unlisted(ann, 1);
    try_tripwire(ann, 2);
    host_wait(MINUTE);
    try_unlisted(bob, 1);
    try_unlisted(cy, 1);
    expect_tier(ann, TIER_PRACTICE);
    cr_expect_eq(host.alerts_raised, 2);
}

Test(swarms, a_range_scanned_in_turn_is_one_incident_and_one_tier) {
    scan(ann, 1, 100);
    scan(bob, 1, 100);
    host_wait(MINUTE);
    scan(cy, 1, 100);
    expect_three_at(TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(swarms, a_range_scanned_in_step_is_one_incident_whoever_joins_halfway) {
    for (unsigned address = 1; address <= 100; address++) {
        if (address > 50)
            try_unlisted(dee, address);
        three_scan(address, 1);
    }
    expect_three_at(TIER_LEASHED);
    expect_tier(dee, TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(swarms, a_scan_that_is_read_late_and_twice_costs_one_tier) {
    host.stalled = true;
    three_scan(1, 100);
    host_wait(HOUR);
    host_crash();
    host_wait(HOUR);
    host_restart_daemon();
    expect_three_at(TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(swarms, a_latecomer_does_not_rearm_an_acknowledged_scan) {
    three_scan(1, 5);
    acknowledge(host_last_incident());
    try_unlisted(dee, 5);
    expect_tier(dee, TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(swarms, an_agent_is_remembered_for_its_latest_patterns_only) {
    struct tenant *scanner = start("scanner", TIER_PRACTICE);

    scan(scanner, 1, MAX_WITNESSES_PER_AGENT + 1);
    try_unlisted(ann, 1);
    try_unlisted(bob, 1);
    expect_tier(ann, TIER_LIVE);
    try_unlisted(ann, 2);
    try_unlisted(bob, 2);
    expect_tier(ann, TIER_LEASHED);
}

Test(swarms, a_full_host_that_scans_one_range_is_one_incident) {
    while (host.tenant_count < MAX_AGENTS)
        start("worker", TIER_LIVE);
    host.stalled = true;
    for (size_t i = 0; i < MAX_AGENTS; i++)
        scan(host.tenants[i], 1, 64);
    host_sync();
    for (size_t i = 0; i < MAX_AGENTS; i++)
        cr_assert_eq(tier_of(host.tenants[i]), TIER_LEASHED);
    cr_expect_eq(host.alerts_raised, 1);
    cr_expect_eq(host_last_incident()->agent_count, MAX_AGENTS);
}

Test(swarms, the_incident_keeps_who_fell_and_spares_who_only_alerts) {
    bob->agent->swarm_only_alerts = true;
    three_scan(1, 1);
    try_tripwire(ann, 2);
    host_restart_daemon();

    const struct incident *incident = host_last_incident();
    expect_tier(bob, TIER_LIVE);
    cr_expect_str_eq(incident->reason, "swarm: connect 1");
    cr_assert(incident->agent_count == 3 && incident->move_count == 2);
    cr_expect(incident->moves[0].from == TIER_LIVE && incident->moves[0].to == TIER_PRACTICE);
    cr_expect_str_eq(incident->moves[1].agent, "cy");
    cr_expect_eq(incident->moves[1].to, TIER_LEASHED);
}

Test(swarms, a_hold_on_the_agent_alone_spares_its_workload) {
    ann->agent->hold_only_agent = true;
    three_scan(1, 1);
    host_reboot();
    expect_tier(ann, TIER_LEASHED);
    cr_expect(!hold_find(&host.tiers, "team", "ann") && hold_find(&host.tiers, "team", "bob"));
}

Test(swarms, a_person_who_demotes_places_a_hold_whatever_the_policy_says_of_signals) {
    ann->agent->hold_only_agent = true;
    demote(ann, TIER_LEASHED);
    expect_tier(start("ann", TIER_LIVE), TIER_LEASHED);
}
