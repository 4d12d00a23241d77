/* Here because the unit tests are linked without the daemon. */

#include "daemon/residents.h"

#include <criterion/criterion.h>

#include "base/memory.h"
#include "daemon/kubernetes.h"
#include "tiers/agents.h"

static struct daemon node;

static struct resident *admit_pod(unsigned slot, const char *uid) {
    struct placement placement = {.slot = slot, .source = format(POD_SOURCE "%s", uid)};

    return resident_new(&node, agent_start(&node.tiers, "team", uid, TIER_LIVE, 1), &placement, NULL);
}

static unsigned count_residents(void) {
    unsigned count = 0;

    for_each_resident (&node, resident)
        count++;
    return count;
}

Test(residents, a_pod_is_found_only_while_it_is_an_agent) {
    struct resident *first = admit_pod(0, "a"), *other = admit_pod(1, "b");

    cr_expect_eq(resident_of_pod(&node, "a"), first);
    resident_drop_agent(&node, first);
    cr_expect_null(resident_of_pod(&node, "a"));
    struct resident *again = admit_pod(2, "a");
    resident_free(&node, first);
    cr_expect_eq(resident_of_pod(&node, "a"), again);
    resident_free(&node, again);
    cr_expect_null(resident_of_pod(&node, "a"));
    cr_expect_eq(resident_of_pod(&node, "b"), other);
}

Test(residents, a_loop_meets_each_whatever_slots_are_free) {
    struct resident *last = admit_pod(MAX_AGENTS - 1, "a");

    admit_pod(5, "b");
    admit_pod(0, "c");
    cr_expect_eq(count_residents(), 3);
    resident_free(&node, last);
    cr_expect_eq(count_residents(), 2);
    for_each_resident (&node, resident)
        resident_free(&node, resident);
    cr_expect_eq(count_residents(), 0);
}
