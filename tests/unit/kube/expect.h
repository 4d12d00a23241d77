#pragma once

/* Short forms for the tests of a fleet with one namespace. */

#include <criterion/criterion.h>

#include "base/memory.h"
#include "kube/api/fields.h"
#include "kube/fleet.h"

#define TEAM "team"
#define NODE(index) (&fleet.nodes[index])

#define expect_at(pod, expected) cr_expect_str_eq(tier_name((pod)->agent->tier), tier_name(expected))
#define expect_hold(workload, expected)                                                                                \
    cr_expect_str_eq(json_text(fleet_hold(TEAM, workload), "tier") ?: "none", tier_name(expected) ?: "none")
#define expect_count(actual, expected) cr_expect_eq(actual, expected, #actual " is %d", (int)(actual))

static inline void five_nodes(void) {
    fleet_begin(5, 1);
}

static inline struct fleet_pod *live(size_t node, const char *workload) {
    return pod_start(NODE(node), TEAM, workload, TIER_LIVE);
}

static inline void settle(void) {
    fleet_wait(10 * SECOND);
}

static inline size_t objects(enum kube_resource resource) {
    return json_object_object_length(fleet.api.objects[resource]);
}

static inline json_object *the_alert(void) {
    json_object *incident = NULL;

    expect_count(fleet_alerts(&incident), 1);
    cr_assert(incident);
    return incident;
}
