/* Random histories of one host. A failure names its seed, and the same seed gives the same history. */

#include <criterion/criterion.h>

#include "tiers/agents.h"
#include "tiers/host.h"

#define SEEDS 60
#define STEPS 120
#define SEATS 6 /* for one agent at a time each */

static const char *const workloads[SEATS] = {"ann", "bob", "cy", "dee", "eve", "fay"};
static struct tenant *seats[SEATS];
static unsigned short random_state[3];

static unsigned below(unsigned limit) {
    return erand48(random_state) * limit;
}

static void for_each_seed(void (*check)(unsigned seed)) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        memcpy(random_state, (unsigned short[]){seed * 7919, seed, seed}, sizeof(random_state));
        host_begin();
        check(seed);
        host_end();
    }
}

/* The daemon stalls, catches up, restarts, or crashes and reads events twice. */
static void disturb(uint64_t longest_wait) {
    switch (below(8)) {
    case 0:
    case 1:
        host.stalled = true;
        break;
    case 2:
        host_sync();
        break;
    case 3:
        host_restart_daemon();
        break;
    case 4:
        host_crash();
        host_wait(below(longest_wait / SECOND) * SECOND);
        host_restart_daemon();
        break;
    default:
        host_wait(below(longest_wait / SECOND) * SECOND);
    }
}

static void choose_policy(void) {
    host.policy.storm_targets = 2 + below(6);
    host.policy.settle_ms = below(3) * 15000;
}

static void do_anything_but_promote(struct tenant *tenant) {
    switch (below(16)) {
    case 0:
        scan(tenant, below(20), below(10));
        break;
    case 1:
        try_tripwire(tenant, 100 + below(3));
        break;
    case 2:
        demote(tenant, tier_lower(below(TIER_COUNT), tier_of(tenant)));
        break;
    case 3:
        agent_set_waiting(&host.tiers, tenant->agent, below(2), host.now);
        host_sync();
        break;
    case 4:
        if (host.tiers.incidents)
            acknowledge(host_last_incident());
        break;
    case 5:
        host_reboot();
        break;
    case 6:
    case 7:
    case 8:
    case 9:
        disturb(3 * MINUTE);
        break;
    default:
        attempt(tenant, (struct attempt){.address = below(4), .port = below(2), .allowed_at = 1 + below(3)});
    }
}

/* Seats N and N + 3 are of one workload. */
static void check_nothing_rises(unsigned seed) {
    enum tier last[SEATS], lowest_fall[SEATS / 2] = {TIER_LIVE, TIER_LIVE, TIER_LIVE};

    choose_policy();
    for (int i = 0; i < SEATS; i++)
        last[i] = tier_of(seats[i] = start(workloads[i % 3], TIER_LIVE));
    for (int step = 0; step < STEPS; step++) {
        unsigned seat = below(SEATS), choice = below(10);

        if (choice == 0) {
            host_sync();
            last[seat] = tier_lower(tier_of(seats[seat]) + below(2), TIER_LIVE);
            promote(seats[seat], last[seat]);
            lowest_fall[seat % 3] = TIER_LIVE;
        } else if (choice == 1) {
            stop(seats[seat]);
            last[seat] = tier_of(seats[seat] = start(workloads[seat % 3], below(TIER_COUNT)));
            cr_assert_leq(last[seat], lowest_fall[seat % 3], "seed %u, step %d: a restart loosened", seed, step);
        } else {
            do_anything_but_promote(seats[seat]);
        }
        for (int i = 0; i < SEATS; i++) {
            cr_assert_leq(tier_of(seats[i]), last[i], "seed %u, step %d: a tier rose", seed, step);
            last[i] = tier_of(seats[i]);
            if (last[i] < seats[i]->agent->granted)
                lowest_fall[i % 3] = tier_lower(lowest_fall[i % 3], last[i]);
        }
    }
}

Test(properties, only_a_promotion_raises_a_tier_or_a_hold) {
    for_each_seed(check_nothing_rises);
}

static void check_loosenings_are_undone(unsigned seed) {
    enum tier before[SEATS];

    choose_policy();
    for (int i = 0; i < SEATS; i++) {
        seats[i] = start(workloads[i % 3], TIER_LIVE);
        do_anything_but_promote(seats[i]);
        host_sync();
        before[i] = tier_of(seats[i]);
    }
    for (int step = 0; step < STEPS / 2; step++) {
        struct tenant *tenant = seats[below(SEATS)];
        unsigned choice = below(8);

        if (choice < 2)
            host_sync();
        if (choice == 0 && host.tiers.lockdowns)
            lift("team");
        else if (choice == 0)
            lock("team", below(2));
        else if (choice == 1)
            promote_for(tenant, TIER_LIVE, (1 + below(10)) * MINUTE);
        else
            do_anything_but_promote(tenant);
        for (int i = 0; host.tiers.lockdowns && i < SEATS; i++)
            cr_assert_eq(tier_of(seats[i]), TIER_PRACTICE, "seed %u, step %d: above a lockdown", seed, step);
    }
    if (host.tiers.lockdowns)
        lift("team");
    host.stalled = true;
    host_wait(10 * MINUTE);
    for (int i = 0; i < SEATS; i++)
        cr_assert_leq(tier_of(seats[i]), before[i], "seed %u, seat %d", seed, i);
}

Test(properties, lockdowns_and_timed_promotions_leave_no_tier_higher) {
    for_each_seed(check_loosenings_are_undone);
}

static void check_one_target(unsigned seed) {
    bool tripwire = below(2), tried[SEATS] = {false};

    choose_policy();
    for (int i = 0; i < SEATS; i++)
        seats[i] = start(workloads[i], TIER_LIVE);
    for (int step = 0; step < STEPS / 3; step++) {
        unsigned seat = below(SEATS);

        attempt(seats[seat], (struct attempt){.address = 1, .tripwire = tripwire, .allowed_at = TIER_NONE});
        tried[seat] = true;
        disturb(3 * MINUTE);
    }
    /* All at once, so that it has been a swarm at least this time. */
    for (int i = 0; i < SEATS; i++)
        if (tried[i])
            attempt(seats[i], (struct attempt){.address = 1, .tripwire = tripwire, .allowed_at = TIER_NONE});
    host_sync();
    for (int i = 0; i < SEATS; i++)
        cr_assert_eq(tier_of(seats[i]), tried[i] ? TIER_LEASHED : TIER_LIVE, "seed %u, seat %d", seed, i);
    cr_assert_eq(host.alerts_raised, 1, "seed %u", seed);
}

Test(properties, one_target_costs_one_tier_however_often_it_is_tried) {
    for_each_seed(check_one_target);
}

static void check_one_scan(unsigned seed) {
    unsigned size = 20 + below(60);

    for (int i = 0; i < SEATS; i++)
        seats[i] = start(workloads[i], TIER_LIVE);
    for (int i = 0; i < SEATS; i++) {
        for (unsigned first = below(size), n = 0; n < size; n++)
            try_unlisted(seats[i], (first + n) % size);
        disturb(2 * MINUTE);
        disturb(2 * MINUTE);
    }
    host_sync();
    for (int i = 0; i < SEATS; i++)
        cr_assert_eq(tier_of(seats[i]), TIER_LEASHED, "seed %u, seat %d", seed, i);
    cr_assert_eq(host.alerts_raised, 1, "seed %u", seed);
}

Test(properties, one_scan_costs_one_tier_though_it_is_a_storm_and_many_swarms) {
    for_each_seed(check_one_scan);
}
