#include "tiers/holds.h"
#include "kube/expect.h"
#include "kube/sync/shared_holds.h"
#include "tiers/lockdowns.h"

TestSuite(shared_holds, .init = five_nodes, .fini = fleet_end);

static struct fleet_pod *fallen(size_t node) {
    struct fleet_pod *pod = live(node, "coder");

    pod_signal(pod, 1);
    settle();
    return pod;
}

static void promote(const char *more) {
    person_promotes(TEAM, "workload.coder", TIER_NONE, more);
    fleet_wait(SECOND);
}

static void tell_all(json_object *object, bool is_deletion) {
    for (size_t i = 0; i < fleet.node_count; i++) {
        (is_deletion ? correlator_deleted : correlator_changed)(NODE(i)->correlator, KUBE_HOLDS, object);
        node_sync(NODE(i));
    }
}

static json_object *snapshot(void) {
    return json_object_get(api_find(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder"));
}

Test(shared_holds, a_drop_holds_new_pods_on_every_node_and_spares_running_ones) {
    struct fleet_pod *sibling = live(1, "coder");

    pod_stop(fallen(0));
    expect_hold("coder", TIER_LEASHED);
    cr_expect(field_is(fleet_hold(TEAM, "coder"), "by", "kernel"));
    expect_at(sibling, TIER_LIVE);
    expect_at(live(2, "coder"), TIER_LEASHED);
    expect_at(live(2, "other"), TIER_LIVE);
    expect_at(pod_start(NODE(2), "elsewhere", "coder", TIER_LIVE), TIER_LIVE);
}

Test(shared_holds, a_gate_waits_for_a_hold_that_the_watch_has_not_brought) {
    live(1, "coder");
    NODE(1)->watch_free_at = fleet.now + HOUR;
    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder", "{'workload': 'coder', 'tier': 'leashed'}");
    settle();
    cr_expect_null(hold_find(&NODE(1)->tiers, TEAM, "coder"));
    expect_at(live(1, "coder"), TIER_LEASHED);
}

Test(shared_holds, a_gate_stays_shut_while_the_api_is_away) {
    fleet_cut_off(true);
    struct fleet_pod *pod = pod_place(NODE(0), TEAM, "coder", TIER_LIVE);
    settle();
    cr_expect_not(pod_pass_gate(pod));
    fleet_cut_off(false);
    settle();
    cr_expect(pod_pass_gate(pod));
}

Test(shared_holds, a_late_hold_takes_the_pods_that_started_after_the_drop) {
    struct fleet_pod *pod = live(0, "coder"), *earlier = live(1, "coder");

    NODE(0)->is_cut_off = true;
    pod_signal(pod, 1);
    settle();
    struct fleet_pod *later = live(1, "coder");
    expect_at(later, TIER_LIVE);
    node_restart(NODE(1));
    NODE(0)->is_cut_off = false;
    settle();
    expect_at(later, TIER_LEASHED);
    expect_at(earlier, TIER_LIVE);
}

static void move(struct fleet_pod *pod, const char *workload) {
    correlator_move_pod(pod->node->correlator, pod->agent, workload, fleet.now - pod->node->booted_at);
    node_sync(pod->node);
    settle();
}

Test(shared_holds, a_pod_that_has_moved_holds_its_new_workload_when_it_falls) {
    struct fleet_pod *pod = live(0, "first");

    move(pod, "coder");
    expect_at(pod, TIER_LIVE);
    expect_count(objects(KUBE_HOLDS), 0);
    pod_signal(pod, 1);
    settle();
    expect_hold("first", TIER_NONE);
    expect_at(live(1, "coder"), TIER_LEASHED);
}

Test(shared_holds, a_pod_that_moves_brings_its_drop_and_takes_the_hold_that_it_finds) {
    struct fleet_pod *pod = live(0, "first"), *blameless = live(1, "second");

    pod_signal(pod, 1);
    settle();
    move(pod, "coder");
    expect_hold("first", TIER_LEASHED);
    expect_hold("coder", TIER_LEASHED);
    move(blameless, "coder");
    expect_at(blameless, TIER_LEASHED);
    expect_count(fleet.delivery_count, 1);
    promote("");
    expect_at(pod, TIER_LIVE);
    expect_at(blameless, TIER_LIVE);
}

Test(shared_holds, a_promotion_raises_pods_once_and_is_recorded) {
    struct fleet_pod *pod = fallen(0), *newcomer = live(1, "coder");

    promote("");
    expect_at(pod, TIER_LIVE);
    expect_at(newcomer, TIER_LIVE);
    expect_at(live(2, "coder"), TIER_LIVE);
    cr_expect(node_has_recorded(NODE(0), "leashed to live by alice: reviewed"));
    cr_expect(node_has_recorded(NODE(4), "hold coder leashed to live by alice: reviewed"));

    pod_signal(pod, 2);
    settle();
    node_restart(NODE(0));
    settle();
    expect_at(pod, TIER_LEASHED);
    expect_hold("coder", TIER_LEASHED);
}

Test(shared_holds, a_promotion_stops_at_the_grant) {
    struct fleet_pod *pod = pod_start(NODE(0), TEAM, "coder", TIER_LEASHED);

    pod_signal(pod, 1);
    settle();
    promote(", 'to': 'live'");
    expect_at(pod, TIER_LEASHED);
}

Test(shared_holds, a_sibling_that_stays_down_keeps_the_hold) {
    struct fleet_pod *first = fallen(0), *second = live(1, "coder");
    cleanup(freep) char *only_second = format(", 'agent': '%s'", second->name);

    promote(only_second);
    settle();
    expect_at(first, TIER_LEASHED);
    expect_at(second, TIER_LIVE);
    expect_hold("coder", TIER_LEASHED);
}

Test(shared_holds, a_promotion_does_not_cover_a_drop_that_nobody_could_see) {
    struct fleet_pod *unseen = live(1, "coder"), *seen = fallen(0);

    NODE(1)->is_cut_off = true;
    promote("");
    pod_signal(unseen, 2);
    node_restart(NODE(1));
    NODE(1)->is_cut_off = false;
    settle();
    expect_at(seen, TIER_LIVE);
    expect_at(unseen, TIER_LEASHED);
    cr_expect(node_has_recorded(NODE(1), "not promoted on this node"));
    expect_hold("coder", TIER_LEASHED);
}

Test(shared_holds, a_timed_promotion_ends_also_on_a_node_that_is_new) {
    char until[TIME_TEXT_SIZE];

    pod_stop(fallen(0));
    time_format(fleet.now + HOUR, until);
    cleanup(freep) char *timed = format(", 'until': '%s', 'from': 'leashed'", until);
    promote(timed);
    for (size_t i = 0; i < 4; i++)
        node_remove(NODE(i));
    json_object_put(take_value(NODE(4)->stored, json_object_new_object()));
    hold_forget(&NODE(4)->tiers, hold_find(&NODE(4)->tiers, TEAM, "coder"));
    node_restart(NODE(4));

    struct fleet_pod *pod = live(4, "coder");
    expect_at(pod, TIER_LIVE);
    fleet_wait(HOUR - MINUTE);
    expect_hold("coder", TIER_NONE);
    fleet_wait(2 * MINUTE);
    agent_expire_loan(&NODE(4)->tiers, pod->agent, fleet.now - NODE(4)->booted_at);
    expect_at(pod, TIER_LEASHED);
    expect_hold("coder", TIER_LEASHED);
    expect_at(live(4, "coder"), TIER_LEASHED);
}

Test(shared_holds, a_demotion_lowers_the_running_pods_that_it_names) {
    struct fleet_pod *named = live(0, "coder"), *other = live(1, "coder");
    cleanup(freep) char *spec =
        format("{'workload': 'coder', 'tier': 'leashed', 'demotion': {'serial': 1, 'by': 'bob', "
               "'reason': 'odd', 'to': 'leashed', 'agent': '%s'}}",
               named->name);

    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder", spec);
    fleet_wait(50 * MILLISECOND);
    expect_at(named, TIER_LEASHED);
    expect_at(other, TIER_LIVE);
    cr_expect(node_has_recorded(NODE(0), "live to leashed by bob: odd"));
    promote("");
    node_restart(NODE(0));
    settle();
    expect_at(named, TIER_LIVE);
    expect_hold("coder", TIER_NONE);
}

Test(shared_holds, a_hold_that_is_deleted_or_emptied_comes_back) {
    pod_stop(fallen(0));
    node_remove(NODE(0));
    api_remove(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder");
    node_restart(NODE(1));
    fleet_wait(20 * SECOND);
    expect_hold("coder", TIER_LEASHED);
    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder", "{'tier': null}");
    fleet_wait(20 * SECOND);
    expect_hold("coder", TIER_LEASHED);
    expect_at(live(1, "coder"), TIER_LEASHED);
    promote("");
    expect_at(live(1, "coder"), TIER_LIVE);
}

Test(shared_holds, a_stale_list_neither_lifts_nor_brings_back) {
    struct fleet_pod *pod = fallen(0);
    scoped_json *held = snapshot();

    promote("");
    scoped_json *lifted = snapshot();
    tell_all(held, false);
    fleet_wait(20 * SECOND);
    expect_hold("coder", TIER_NONE);

    pod_signal(pod, 2);
    settle();
    tell_all(lifted, false);
    tell_all(lifted, true);
    settle();
    api_remove(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder");
    settle();
    tell_all(lifted, false);
    settle();
    expect_at(pod, TIER_LEASHED);
    expect_at(live(1, "coder"), TIER_LEASHED);
}

Test(shared_holds, a_restored_backup_lifts_nothing_and_can_be_promoted_from) {
    struct fleet_pod *pod = fallen(0);

    promote("");
    scoped_json *backup = snapshot();
    for (unsigned address = 2; address < 4; address++) {
        promote("");
        pod_signal(pod, address);
        settle();
    }
    json_object_object_add(fleet.api.objects[KUBE_HOLDS], TEAM "/workload.coder", json_object_get(backup));
    tell_all(backup, false);
    settle();
    expect_at(pod, TIER_LEASHED);
    expect_hold("coder", TIER_LEASHED);
    promote("");
    expect_at(pod, TIER_LIVE);
}

/* Deletes the object, and gives the nodes time to publish a successor. */
static void replace(const char *name) {
    fleet.api.creation_time = fleet.now;
    api_remove(&fleet.api, KUBE_HOLDS, TEAM, name);
    settle();
}

static void restore(json_object *backup) {
    cleanup(freep) char *key = format(TEAM "/%s", kube_metadata(backup, "name"));

    node_restart(NODE(0));
    json_object_object_add(fleet.api.objects[KUBE_HOLDS], key, json_object_get(backup));
    tell_all(backup, false);
    settle();
}

Test(shared_holds, a_backup_of_an_earlier_object_repeats_no_promotion) {
    fleet.api.creation_time = fleet.now;
    struct fleet_pod *pod = fallen(0);

    promote("");
    scoped_json *backup = snapshot();
    pod_signal(pod, 2);
    settle();
    replace("workload.coder");
    restore(backup);
    expect_at(pod, TIER_LEASHED);
    expect_hold("coder", TIER_LEASHED);
    promote("");
    expect_at(pod, TIER_LIVE);
}

Test(shared_holds, a_successor_can_bring_a_promotion) {
    fleet.api.creation_time = fleet.now;
    struct fleet_pod *pod = fallen(0);

    NODE(0)->is_cut_off = true;
    replace("workload.coder");
    settle();
    promote("");
    NODE(0)->is_cut_off = false;
    node_restart(NODE(0));
    settle();
    expect_at(pod, TIER_LIVE);
}

static void hold_many(const char *namespace, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        cleanup(freep) char *name = format("workload.w%u", i);
        cleanup(freep) char *spec = format("{'workload': 'w%u', 'tier': 'leashed'}", i);

        api_edit(&fleet.api, KUBE_HOLDS, namespace, name, spec);
    }
    settle();
}

static void delete_namespace(const char *namespace, unsigned holds) {
    fleet.api.missing_namespace = namespace;
    for (unsigned i = 0; i < holds; i++) {
        cleanup(freep) char *name = format("workload.w%u", i);

        api_remove(&fleet.api, KUBE_HOLDS, namespace, name);
    }
}

Test(shared_holds, a_gate_is_served_before_the_holds_that_have_gone) {
    hold_many("old", 40);
    fleet.least_delay = fleet.most_delay = 100 * MILLISECOND;
    delete_namespace("old", 40);
    fleet_wait(150 * MILLISECOND);
    struct fleet_pod *pod = pod_place(NODE(0), TEAM, "coder", TIER_LIVE);
    /* Simulated time: the rest of one round trip, and its own. */
    fleet_wait(400 * MILLISECOND);
    cr_expect(pod_pass_gate(pod));
}

/* They are restored, since a thousand deletions take seconds to simulate. */
Test(shared_holds, only_the_oldest_holds_of_deleted_namespaces_are_forgotten) {
    hold_many("first", 1);
    delete_namespace("first", 1);
    fleet_wait(MINUTE);
    hold_many("second", 1);
    delete_namespace("second", 1);
    fleet_wait(MINUTE);
    for (unsigned i = 2; i < MAX_ORPHANED_HOLDS; i++) {
        cleanup(freep) char *key = format("hold/n%u/workload.w0", i);

        json_set_text(NODE(0)->stored, key, json_text(NODE(0)->stored, "hold/second/workload.w0"));
    }
    node_restart(NODE(0));
    hold_many("last", 1);
    cr_expect(hold_find(&NODE(0)->tiers, "first", "w0"));

    delete_namespace("last", 1);
    fleet_wait(MINUTE);
    cr_expect_null(hold_find(&NODE(0)->tiers, "first", "w0"));
    cr_expect(hold_find(&NODE(0)->tiers, "second", "w0") && hold_find(&NODE(0)->tiers, "last", "w0"));
    cr_expect(node_has_recorded(NODE(0), "hold w0 leashed to live by daemon: forgotten"));
    expect_count(json_object_object_length(NODE(0)->stored), MAX_ORPHANED_HOLDS);
}

Test(shared_holds, a_hold_whose_namespace_is_gone_waits_quietly_for_a_pod) {
    pod_stop(fallen(0));
    fleet.api.missing_namespace = TEAM;
    api_remove(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder");
    fleet_wait(MINUTE);
    uint64_t refused = fleet.api.traffic.conflicts;
    fleet_wait(HOUR);
    uint64_t reads = fleet.api.traffic.reads;
    node_restart(NODE(1));
    fleet_wait(MINUTE);
    expect_count(fleet.api.traffic.conflicts, refused);
    expect_count(fleet.api.traffic.reads - reads, 2); /* the lists */

    fleet.api.missing_namespace = NULL;
    expect_at(live(1, "coder"), TIER_LEASHED);
    settle();
    expect_hold("coder", TIER_LEASHED);
}

Test(shared_holds, hold_agent_places_no_hold) {
    struct fleet_pod *pod = live(0, "coder");

    pod->agent->hold_only_agent = true;
    pod_signal(pod, 1);
    settle();
    cr_expect_null(fleet_hold(TEAM, "coder"));
    expect_count(fleet.delivery_count, 1);
    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "workload.coder", "{'workload': 'coder'}");
    promote("");
    expect_at(pod, TIER_LIVE);
}

Test(shared_holds, an_object_under_another_name_holds_nothing) {
    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "odd", "{'workload': 'coder', 'tier': 'practice'}");
    settle();
    expect_at(live(0, "coder"), TIER_LIVE);
}

Test(shared_holds, each_drop_is_one_event_however_many_replies_are_lost) {
    struct fleet_pod *pod = live(0, "coder");

    fleet.loss = 50;
    pod_signal(pod, 1);
    pod_signal(pod, 2);
    node_restart(NODE(0));
    fleet_wait(5 * MINUTE);
    expect_count(objects(KUBE_EVENTS), 2);
    cr_expect(strstr(json_line(fleet.api.objects[KUBE_EVENTS]), "From live to leashed, by kernel: connect 10.0.0.1"));
}

Test(shared_holds, nothing_is_kept_of_pods_that_did_no_harm) {
    pod_stop(live(0, "coder"));
    settle();
    expect_count(json_object_object_length(NODE(0)->stored), 0);
    expect_count(fleet.api.traffic.writes, 0);
}

#define LOCKED "{'tier': 'practice', 'by': 'bob', 'reason': 'drill'"

Test(shared_holds, a_lockdown_outlasts_deletion_and_restart_until_a_person_lifts_it) {
    struct fleet_pod *pod = live(0, "coder"), *outside = pod_start(NODE(0), "elsewhere", "coder", TIER_LIVE);

    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "lockdown", LOCKED ", 'freeze': true}");
    settle();
    cr_expect(pod->agent->frozen);
    cr_expect(node_has_recorded(NODE(0), "lockdown team by bob: drill"));
    fleet_cut_off(true);
    api_remove(&fleet.api, KUBE_HOLDS, TEAM, "lockdown");
    node_restart(NODE(0));
    fleet_cut_off(false);
    settle();
    struct fleet_pod *newcomer = live(0, "other");
    expect_at(pod, TIER_PRACTICE);
    expect_at(newcomer, TIER_PRACTICE);
    expect_at(outside, TIER_LIVE);
    cr_expect(json_flag(spec_of(api_find(&fleet.api, KUBE_HOLDS, TEAM, "lockdown")), "freeze"));

    person_promotes(TEAM, "lockdown", TIER_NONE, "");
    settle();
    expect_at(pod, TIER_LIVE);
    expect_at(newcomer, TIER_LIVE);
    cr_expect_not(pod->agent->frozen);
    cr_expect(node_has_recorded(NODE(0), "lift team by alice: reviewed"));
}

Test(shared_holds, a_backup_of_an_earlier_lockdown_repeats_no_lift) {
    struct fleet_pod *pod = live(0, "coder");

    fleet.api.creation_time = fleet.now;
    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "lockdown", LOCKED "}");
    person_promotes(TEAM, "lockdown", TIER_NONE, "");
    scoped_json *backup = json_object_get(api_find(&fleet.api, KUBE_HOLDS, TEAM, "lockdown"));
    api_edit(&fleet.api, KUBE_HOLDS, TEAM, "lockdown", LOCKED "}");
    settle();
    replace("lockdown");
    restore(backup);
    expect_at(pod, TIER_PRACTICE);
    person_promotes(TEAM, "lockdown", TIER_NONE, "");
    settle();
    expect_at(pod, TIER_LIVE);
}

Test(shared_holds, only_the_daemons_namespace_locks_down_all_and_only_pods) {
    struct fleet_pod *pod = live(0, "coder");
    struct agent *local = agent_start(&NODE(0)->tiers, TEAM, "cron", TIER_LIVE, 1);

    api_edit(&fleet.api, KUBE_HOLDS, "elsewhere", "lockdown", LOCKED ", 'scope': 'cluster'}");
    settle();
    expect_at(pod, TIER_LIVE);
    api_edit(&fleet.api, KUBE_HOLDS, "agentmon", "lockdown", LOCKED ", 'scope': 'cluster'}");
    settle();
    expect_at(pod, TIER_PRACTICE);
    cr_expect_eq(local->tier, TIER_LIVE);

    lockdown_impose(&NODE(0)->tiers, ALL_WORKSPACES, false, &(struct cause){"root", .reason = "this node"}, 1);
    person_promotes("agentmon", "lockdown", TIER_NONE, "");
    settle();
    expect_at(pod, TIER_PRACTICE);
    expect_at(live(1, "coder"), TIER_LIVE);
}
