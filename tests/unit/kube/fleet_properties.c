/* Random histories on a slow and lossy network, with outages and restarts. A failure names its seed. */

#include "base/text.h"
#include "kube/expect.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"

#define SEEDS 20
#define NODES 4
#define STEPS 80

static const char *const workloads[] = {"one", "two", "three"};

static struct fleet_pod *any_running_pod(void) {
    struct fleet_pod *pod = fleet.pods[fleet_random(fleet.pod_count)];

    return pod->agent && pod_pass_gate(pod) ? pod : NULL;
}

static void begin(unsigned seed) {
    fleet_begin(NODES, seed);
    for (size_t i = 0; i < NODES; i++)
        live(i, workloads[i % COUNT_OF(workloads)]);
    fleet.most_delay = 300 * MILLISECOND;
    fleet.loss = 10;
}

static void heal(void) {
    fleet_cut_off(false);
    fleet.loss = 0;
    fleet_wait(3 * MINUTE);
}

static void disturb(bool with_outages) {
    struct node *node = NODE(fleet_random(NODES));
    uint64_t choice = fleet_random(10);

    if (choice == 0)
        node_restart(node);
    else if (choice < 4 && with_outages)
        node->is_cut_off = choice == 1;
    fleet_wait(fleet_random(3 * SECOND));
}

static void misbehave(void) {
    struct fleet_pod *pod = any_running_pod();
    uint64_t choice = fleet_random(12);

    if (choice < 2)
        pod_place(NODE(fleet_random(NODES)), TEAM, workloads[fleet_random(COUNT_OF(workloads))], TIER_LIVE);
    else if (pod && choice == 2)
        pod_stop(pod);
    else if (pod && choice == 3)
        pod_signal(pod, fleet_random(4));
    else if (pod && choice == 4)
        pod_storm(pod);
    else if (pod)
        pod_try(pod, fleet_random(4));
}

static void expect_agreement(unsigned seed) {
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        enum tier shown = field_tier(fleet_hold(TEAM, workloads[i]), "tier");

        for (size_t n = 0; n < NODES; n++) {
            const struct hold *hold = hold_find(&NODE(n)->tiers, TEAM, workloads[i]);
            cr_expect_eq(hold ? hold->tier : TIER_NONE, shown, "seed %u: node %zu differs on %s", seed, n,
                         workloads[i]);
        }
    }
    for (size_t i = 0; i < fleet.pod_count; i++) {
        const struct agent *agent = fleet.pods[i]->agent;

        if (agent && agent->tier < TIER_LIVE)
            cr_expect_leq(field_tier(fleet_hold(TEAM, agent->workload), "tier"), agent->tier, "seed %u: %s", seed,
                          agent->name);
    }
    json_object_object_foreach (fleet.api.objects[KUBE_INCIDENTS], key, object)
        cr_expect(!api_is_watched(KUBE_INCIDENTS, object) || json_text(spec_of(object), "partOf") ||
                      json_object_object_get(spec_of(object), "acknowledged") ||
                      json_flag(json_object_object_get(spec_of(object), "alert"), "sent"),
                  "seed %u: nobody was told of %s", seed, key);

    fleet_wait(10 * MINUTE);
    struct traffic before = fleet.api.traffic;
    fleet_wait(10 * MINUTE);
    cr_expect_eq(fleet.api.traffic.writes + fleet.api.traffic.conflicts, before.writes + before.conflicts,
                 "seed %u: it never comes to rest", seed);
}

Test(fleet_properties, without_a_person_nothing_rises_and_every_drop_is_published) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        enum tier lowest[COUNT_OF(workloads)] = {TIER_LIVE, TIER_LIVE, TIER_LIVE};
        size_t drops = 0;

        begin(seed);
        for (int step = 0; step < STEPS; step++) {
            size_t which = fleet_random(COUNT_OF(workloads));
            cleanup(freep) char *name = kube_hold_name(workloads[which]);

            misbehave();
            for (size_t i = 0; i < fleet.pod_count; i++)
                if (fleet.pods[i]->agent && text_equal(fleet.pods[i]->agent->workload, workloads[which]))
                    lowest[which] = tier_lower(lowest[which], fleet.pods[i]->agent->tier);
            if (fleet_random(20) == 0 && fleet_hold(TEAM, workloads[which]))
                api_remove(&fleet.api, KUBE_HOLDS, TEAM, name);
            disturb(true);
        }
        heal();
        for (size_t i = 0; i < fleet.pod_count; i++)
            drops += fleet.pods[i]->drops;
        cr_expect_geq(objects(KUBE_EVENTS), drops, "seed %u", seed);
        cr_expect(!drops || fleet.delivery_count, "seed %u", seed);
        expect_agreement(seed);
        for (size_t i = 0; i < COUNT_OF(workloads); i++)
            cr_expect_leq(live(fleet_random(NODES), workloads[i])->agent->tier, lowest[i], "seed %u", seed);
        fleet_end();
    }
}

Test(fleet_properties, with_people_the_nodes_still_come_to_agree) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        begin(seed);
        for (int step = 0; step < STEPS; step++) {
            const char *workload = workloads[fleet_random(COUNT_OF(workloads))];
            cleanup(freep) char *name = kube_hold_name(workload);
            json_object *incident;

            misbehave();
            if (fleet_random(5) == 0 && fleet_hold(TEAM, workload))
                person_promotes(TEAM, name, TIER_NONE, "");
            if (fleet_random(8) == 0 && fleet_alerts(&incident))
                person_acknowledges(incident);
            disturb(true);
        }
        heal();
        expect_agreement(seed);
        fleet_end();
    }
}

Test(fleet_properties, one_pattern_is_one_notification_and_one_tier_each) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        begin(seed);
        for (int step = 0; step < 3 * NODES; step++) {
            pod_try(fleet.pods[step % NODES], 1);
            disturb(false);
        }
        heal();
        cr_expect_eq(fleet.delivery_count, 1, "seed %u", seed);
        cr_expect_eq(objects(KUBE_EVENTS), NODES, "seed %u", seed);
        for (size_t i = 0; i < NODES; i++)
            cr_expect_eq(fleet.pods[i]->agent->tier, TIER_LEASHED, "seed %u", seed);
        expect_agreement(seed);
        fleet_end();
    }
}
