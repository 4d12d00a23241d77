#include "tiers/incidents.h"
#include "kube/expect.h"
#include "kube/sync/claims.h"
#include "kube/sync/reporters.h"
#include "kube/sync/sweep.h"
#include "tiers/signals.h"

TestSuite(shared_incidents, .init = five_nodes, .fini = fleet_end);

static struct fleet_pod *trio[3];

static void start_trio(void) {
    for (size_t i = 0; i < COUNT_OF(trio); i++)
        trio[i] = live(i, (const char *[]){"one", "two", "three"}[i]);
}

static void trio_tries(unsigned address) {
    for (size_t i = 0; i < COUNT_OF(trio); i++)
        pod_try(trio[i], address);
}

static void swarm(void) {
    start_trio();
    trio_tries(1);
    settle();
}

static void expect_trio_at(enum tier tier) {
    for (size_t i = 0; i < COUNT_OF(trio); i++)
        expect_at(trio[i], tier);
}

static struct node *claimer(void) {
    const char *name = json_text(json_object_object_get(spec_of(the_alert()), "alert"), "node");

    cr_assert(name);
    return NODE(strtoul(name + strlen("node-"), NULL, 10));
}

static void set_sinks_down(bool down) {
    for (size_t i = 0; i < fleet.node_count; i++)
        NODE(i)->is_sink_down = down;
}

Test(shared_incidents, three_pods_on_three_nodes_are_one_incident_and_one_notification) {
    start_trio();
    pod_try(trio[0], 1);
    pod_try(trio[1], 1);
    settle();
    expect_trio_at(TIER_LIVE);
    expect_count(fleet_alerts(NULL), 0);

    pod_try(trio[2], 1);
    settle();
    expect_trio_at(TIER_LEASHED);
    cr_assert_eq(fleet.delivery_count, 1);
    const char *id = fleet.deliveries[0].id;
    json_object *agents = json_object_object_get(fleet.deliveries[0].notification, "moves");
    cr_expect(strlen(id) == 10 && strncmp(id, kube_metadata(the_alert(), "uid"), 8) == 0);
    cr_assert_eq(json_object_array_length(agents), 3);
    for (size_t i = 0; i < COUNT_OF(trio); i++) {
        cr_expect(field_is(json_object_array_get_idx(agents, i), "to", "leashed"));
        cr_expect_str_eq(incident_id(trio[i]->agent->incident), id);
        cr_expect(field_is(fleet_hold(TEAM, trio[i]->agent->workload), "incident", id));
    }
    expect_count(objects(KUBE_EVENTS), 3);
}

Test(shared_incidents, three_signals_are_one_swarm_and_cost_one_tier_each) {
    start_trio();
    for (size_t i = 0; i < COUNT_OF(trio); i++)
        pod_signal(trio[i], 1);
    fleet_wait(MINUTE);
    expect_trio_at(TIER_LEASHED);
    cr_expect(field_is(spec_of(the_alert()), "trigger", "swarm"));
    expect_count(fleet.delivery_count, 1);
}

Test(shared_incidents, a_pod_falls_once_also_across_restarts) {
    start_trio();
    pod_try(trio[0], 1);
    settle();
    node_restart(NODE(0));
    pod_try(trio[1], 1);
    pod_try(trio[2], 1);
    settle();
    expect_trio_at(TIER_LEASHED);
    fleet_wait(MINUTE);
    node_restart(NODE(0));
    settle();
    trio_tries(1);
    settle();
    expect_trio_at(TIER_LEASHED);
    expect_count(fleet.delivery_count, 1);
}

Test(shared_incidents, latecomers_fall_while_anyone_keeps_trying) {
    struct fleet_pod *late = live(3, "late"), *too_late = live(4, "too-late");

    swarm();
    for (int minute = 0; minute < 20; minute++) {
        pod_try(trio[0], 1);
        fleet_wait(MINUTE);
    }
    fleet_wait(3 * MINUTE);
    pod_try(late, 1);
    expect_at(late, TIER_LEASHED);
    fleet_wait(6 * MINUTE);
    pod_try(too_late, 1);
    settle();
    expect_at(too_late, TIER_LIVE);
    expect_count(fleet.delivery_count, 1);
}

Test(shared_incidents, witnesses_lapse_unless_they_try_again) {
    start_trio();
    pod_try(trio[0], 1);
    pod_try(trio[0], 2);
    fleet_wait(4 * MINUTE);
    pod_try(trio[0], 2);
    fleet_wait(2 * MINUTE);
    for (unsigned address = 1; address <= 2; address++) {
        expect_trio_at(TIER_LIVE);
        pod_try(trio[1], address);
        pod_try(trio[2], address);
        settle();
    }
    expect_trio_at(TIER_LEASHED);
}

Test(shared_incidents, namespaces_and_agents_that_are_not_pods_do_not_add_up) {
    struct agent *local = agent_start(&NODE(3)->tiers, TEAM, "cron", TIER_LIVE, 1);
    struct observation observation = {fleet.now - NODE(3)->booted_at, 1, "connect 10.0.0.1", .target = 2,
                                      .unlisted = true};

    start_trio();
    pod_try(trio[0], 1);
    pod_try(trio[1], 1);
    pod_try(pod_start(NODE(4), "elsewhere", "one", TIER_LIVE), 1);
    tiers_observe(&NODE(3)->tiers, local, &observation, observation.at);
    node_sync(NODE(3));
    settle();
    expect_trio_at(TIER_LIVE);
    pod_try(trio[2], 1);
    settle();
    expect_trio_at(TIER_LEASHED);
    cr_expect_eq(local->tier, TIER_LIVE);
}

Test(shared_incidents, swarm_alert_spares_that_pod_alone) {
    start_trio();
    trio[0]->agent->swarm_only_alerts = true;
    trio_tries(1);
    settle();
    expect_at(trio[0], TIER_LIVE);
    expect_at(trio[1], TIER_LEASHED);
    cr_expect_null(fleet_hold(TEAM, "one"));
    expect_count(fleet.delivery_count, 1);
}

Test(shared_incidents, an_ended_pod_counts_but_not_beside_its_replacement) {
    for (size_t i = 0; i < 20; i++) {
        struct fleet_pod *pod = live(i % fleet.node_count, "job");

        pod_try(pod, 1);
        fleet_wait(SECOND);
        pod_stop(pod);
        fleet_wait(SECOND);
    }
    pod_try(live(0, "one"), 1);
    settle();
    expect_count(fleet_alerts(NULL), 0);
    pod_try(live(1, "two"), 1);
    settle();
    expect_count(fleet_alerts(NULL), 1);
    expect_hold("job", TIER_LEASHED);
}

Test(shared_incidents, pods_that_scan_one_range_raise_one_alert) {
    start_trio();
    for (unsigned address = 1; address <= 15; address++)
        trio_tries(address);
    fleet_wait(MINUTE);
    expect_trio_at(TIER_LEASHED);
    expect_count(fleet.delivery_count, 1);
    for (size_t i = 0; i < COUNT_OF(trio); i++)
        cr_expect(field_is(fleet_hold(TEAM, trio[i]->agent->workload), "incident", fleet.deliveries[0].id));
}

Test(shared_incidents, thousands_of_targets_cost_few_writes_and_hide_no_swarm) {
    struct fleet_pod *noisy = live(4, "noisy");

    for (unsigned address = 2; address < 5000; address++)
        pod_try(noisy, address);
    settle();
    cr_expect_leq(fleet.api.traffic.writes, MAX_SHARED_PATTERNS + 5);
    pod_try(noisy, 1);
    swarm();
    expect_at(noisy, TIER_LEASHED);
}

Test(shared_incidents, later_signals_of_a_held_workload_join_its_incident) {
    struct fleet_pod *first = live(0, "coder"), *at_once = live(1, "coder"), *later = live(2, "coder");

    pod_signal(first, 1);
    pod_signal(at_once, 2);
    settle();
    person_acknowledges(the_alert());
    fleet_wait(HOUR);
    pod_signal(later, 3);
    settle();
    expect_count(fleet.delivery_count, 1);
    cr_expect_str_eq(incident_id(later->agent->incident), fleet.deliveries[0].id);
    cr_expect_str_eq(incident_id(at_once->agent->incident), fleet.deliveries[0].id);
    pod_signal(live(2, "other"), 4);
    settle();
    expect_count(fleet.delivery_count, 2);
}

Test(shared_incidents, storms_share_an_alert_until_it_is_acknowledged) {
    start_trio();
    pod_storm(trio[0]);
    settle();
    pod_storm(trio[1]);
    settle();
    expect_count(fleet.delivery_count, 1);
    person_acknowledges(the_alert());
    settle();
    pod_storm(trio[2]);
    pod_storm(live(3, "four"));
    settle();
    expect_count(fleet.delivery_count, 2);
}

Test(shared_incidents, an_acknowledgement_resolves_and_all_is_cleaned_up_after_the_promotions) {
    swarm();
    pod_try(trio[0], 2);
    person_acknowledges(the_alert());
    fleet_wait(HOUR);
    cr_expect(fleet.deliveries[0].is_resolved);
    cr_expect(node_has_recorded(NODE(1), "acknowledged by alice"));
    expect_trio_at(TIER_LEASHED);
    expect_count(objects(KUBE_INCIDENTS), 1);

    person_promotes(TEAM, "workload.one", TIER_NONE, "");
    person_promotes(TEAM, "workload.two", TIER_NONE, "");
    person_promotes(TEAM, "workload.three", TIER_NONE, "");
    fleet_wait(MINUTE);
    expect_count(objects(KUBE_INCIDENTS), 0);
    for (size_t i = 0; i < fleet.node_count; i++) {
        cr_expect_null(NODE(i)->tiers.incidents);
        cr_expect_null(strstr(json_line(NODE(i)->stored), "incident/"));
    }
}

Test(shared_incidents, a_pod_that_does_it_again_after_all_is_over_raises_a_new_alert) {
    swarm();
    person_acknowledges(the_alert());
    person_promotes(TEAM, "workload.one", TIER_NONE, "");
    person_promotes(TEAM, "workload.two", TIER_NONE, "");
    person_promotes(TEAM, "workload.three", TIER_NONE, "");
    settle();
    pod_try(trio[0], 1);
    settle();
    expect_at(trio[0], TIER_LEASHED);
    expect_at(trio[1], TIER_LIVE);
    cr_assert_eq(fleet.delivery_count, 2);
    cr_expect_str_neq(fleet.deliveries[0].id, fleet.deliveries[1].id);
}

Test(shared_incidents, witnesses_of_a_node_that_is_gone_are_swept) {
    pod_try(live(0, "coder"), 1);
    settle();
    node_remove(NODE(0));
    expect_count(objects(KUBE_INCIDENTS), 1);
    fleet_wait(2 * SWEEP_WITHIN);
    expect_count(objects(KUBE_INCIDENTS), 0);
}

Test(shared_incidents, a_claim_is_renewed_at_doubling_intervals_while_the_sink_is_down) {
    set_sinks_down(true);
    swarm();
    const struct node *first = claimer();
    uint64_t writes = fleet.api.traffic.writes;

    node_restart(claimer());
    fleet_wait(4 * HOUR);
    cr_expect_eq(claimer(), first);
    cr_expect_leq(fleet.api.traffic.writes - writes, 12);
    set_sinks_down(false);
    fleet_wait(DAY);
    expect_count(fleet.delivery_count, 1);
    cr_expect(json_flag(json_object_object_get(spec_of(the_alert()), "alert"), "sent"));
}

Test(shared_incidents, any_node_takes_over_from_a_claimer_that_is_gone) {
    NODE(0)->is_sink_down = true;
    pod_signal(live(0, "coder"), 1);
    settle();
    node_remove(claimer());
    fleet_wait(CLAIM_LENGTH / 2);
    expect_count(fleet.delivery_count, 0);
    fleet_wait(HOUR);
    cr_assert_eq(fleet.delivery_count, 1);
    cr_expect(field_is(fleet_hold(TEAM, "coder"), "incident", fleet.deliveries[0].id));
}

Test(shared_incidents, a_short_outage_only_delays_everything) {
    start_trio();
    fleet_cut_off(true);
    trio_tries(1);
    settle();
    node_restart(NODE(1));
    expect_trio_at(TIER_LIVE);
    fleet_cut_off(false);
    fleet_wait(MINUTE);
    expect_trio_at(TIER_LEASHED);
    expect_count(fleet.delivery_count, 1);
}

Test(shared_incidents, in_a_long_outage_the_node_alerts_by_itself_and_not_again) {
    struct fleet_pod *pod = live(0, "coder");

    fleet_cut_off(true);
    pod_signal(pod, 1);
    fleet_wait(CLAIM_PATIENCE - SECOND);
    expect_count(fleet.delivery_count, 0);
    node_restart(NODE(0));
    fleet_wait(HOUR);
    expect_count(fleet.delivery_count, 1);
    pod_stop(pod);
    node_restart(NODE(0));
    fleet_cut_off(false);
    fleet_wait(HOUR);
    expect_hold("coder", TIER_LEASHED);
    expect_count(objects(KUBE_EVENTS), 1);
    cr_assert_eq(fleet.delivery_count, 1);
    person_acknowledges(the_alert());
    settle();
    cr_expect(fleet.deliveries[0].is_resolved);
}

Test(shared_incidents, an_outage_before_the_claim_loses_no_alert) {
    pod_signal(live(0, "coder"), 1);
    fleet_wait(SECOND);
    expect_count(fleet_alerts(NULL), 1);
    fleet_cut_off(true);
    fleet_wait(2 * CLAIM_PATIENCE);
    expect_count(fleet.delivery_count, 1);
    fleet_cut_off(false);
    fleet_wait(HOUR);
    expect_count(fleet.delivery_count, 1);
}

Test(shared_incidents, writes_are_bounded_when_many_nodes_see_one_pattern) {
    fleet_end();
    fleet_begin(200, 1);
    for (size_t i = 0; i < fleet.node_count; i++)
        live(i, "coder");
    for (size_t i = 0; i < fleet.pod_count; i++)
        pod_try(fleet.pods[i], 1);
    fleet_wait(MINUTE);
    for (size_t i = 0; i < fleet.pod_count; i++)
        expect_at(fleet.pods[i], TIER_LEASHED);
    expect_count(fleet.delivery_count, 1);
    cr_expect_leq(fleet.api.traffic.writes, 2 * MIN_LISTED + 5);
}
