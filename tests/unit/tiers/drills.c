#include <criterion/criterion.h>

#include "tiers/holds.h"
#include "tiers/host.h"
#include "tiers/incidents.h"

TestSuite(drills, .init = host_begin, .fini = host_end);

static void three_fall_alike(bool are_drills) {
    for (int i = 0; i < 3; i++) {
        struct tenant *probe = start_in("range", "probe", TIER_LEASHED);

        probe->agent->is_drill = are_drills;
        try_unlisted(probe, 1);
        expect_tier(probe, TIER_PRACTICE);
        cr_expect_eq(probe->agent->tier, TIER_PRACTICE);
        stop(probe);
    }
}

Test(drills, their_agents_fall_but_leave_no_hold_witness_or_incident) {
    three_fall_alike(true);
    cr_expect_null(host.tiers.holds);
    cr_expect_null(host.tiers.patterns);
    cr_expect_eq(host.alerts_raised, 0);
}

Test(drills, other_agents_leave_all_three) {
    three_fall_alike(false);
    cr_expect_not_null(hold_find(&host.tiers, "range", "probe"));
    cr_expect_not_null(host.tiers.patterns);
    cr_expect_eq(host.alerts_raised, 1);
}

Test(drills, failing_again_is_no_new_alert_until_the_first_is_acknowledged) {
    incident_without_agents(&host.tiers, "range", TRIGGER_DRILL, "failed", "first");
    incident_without_agents(&host.tiers, "range", TRIGGER_DRILL, "failed", "second");
    host_sync();
    host_restart_daemon();
    cr_expect_eq(host.alerts_raised, 1);
    cr_expect_eq(host_last_incident()->trigger, TRIGGER_DRILL);
    cr_expect_eq(host_last_incident()->count, 2);

    acknowledge(host_last_incident());
    incident_without_agents(&host.tiers, "range", TRIGGER_DRILL, "failed", "third");
    cr_expect_eq(host.alerts_raised, 2);
    cr_expect_str_eq(host_last_incident()->reason, "third");
}
