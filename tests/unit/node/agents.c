#include <criterion/criterion.h>

#include "base/memory.h"
#include "node/binding.h"
#include "node/support.h"
#include "policy/support.h"

TestSuite(node_agents, .init = node_begin, .fini = node_end);

static unsigned count_agents(void) {
    unsigned count = 0;

    for_each_managed (&node, managed)
        count++;
    return count;
}

Test(node_agents, a_pod_is_found_only_while_it_is_an_agent) {
    struct managed_agent *first = add_agent(0, "a", POD_SOURCE "a"), *other = add_agent(1, "b", POD_SOURCE "b");

    cr_expect_eq(managed_of_pod(&node, "a"), first);
    managed_drop_agent(&node, first);
    cr_expect_null(managed_of_pod(&node, "a"));
    struct managed_agent *again = add_agent(2, "a", POD_SOURCE "a");
    managed_free(&node, first);
    cr_expect_eq(managed_of_pod(&node, "a"), again);
    managed_free(&node, again);
    cr_expect_null(managed_of_pod(&node, "a"));
    cr_expect_eq(managed_of_pod(&node, "b"), other);
}

Test(node_agents, a_loop_meets_each_whatever_slots_are_free) {
    struct managed_agent *last = add_agent(MAX_AGENTS - 1, "a", NULL);

    add_agent(5, "b", NULL);
    add_agent(0, "c", NULL);
    cr_expect_eq(count_agents(), 3);
    cr_expect_eq(node_free_slot(&node), 1);
    managed_free(&node, last);
    cr_expect_eq(count_agents(), 2);
    for_each_managed (&node, managed)
        managed_free(&node, managed);
    cr_expect_eq(count_agents(), 0);
}

Test(node_agents, an_event_of_a_slots_earlier_agent_is_nobodys) {
    struct managed_agent *managed = add_agent(3, "a", NULL);

    cr_expect_eq(managed_of_event(&node, &(struct event){.slot = 3, .serial = managed->spec.serial}), managed);
    cr_expect_null(managed_of_event(&node, &(struct event){.slot = 3, .serial = managed->spec.serial + 1}));
    cr_expect_null(managed_of_event(&node, &(struct event){.slot = MAX_AGENTS}));
}

Test(node_agents, agents_do_not_nest) {
    static const char *const refused[][2] = {{"/a", "is already"},
                                             {"/a/b", "lies within"},
                                             {RUN_CGROUP "/x", "is kept for"},
                                             {"/b/../a", "is not the path"}};
    struct managed_agent *managed = add_agent(0, "a", NULL);

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        cleanup(freep) char *obstacle = node_obstacle_to_label(&node, refused[i][0]);

        cr_expect(strstr(obstacle ?: "", refused[i][1]), "%s: %s", refused[i][0], obstacle);
    }
    cr_expect_null(node_obstacle_to_label(&node, "/ab"));
    managed_drop_agent(&node, managed);
    cr_expect_null(node_obstacle_to_label(&node, "/a"));
}

static char heard[64];

static void hear_policy(void *name, const struct managed_agent *managed, const struct policy *policy) {
    snprintf(strchr(heard, 0), 16, "%s%u%.4s ", (char *)name, managed->spec.slot, policy->name);
}

static void hear_end(void *name, unsigned slot) {
    snprintf(strchr(heard, 0), 16, "%s-%u ", (char *)name, slot);
}

Test(node_agents, features_hear_of_a_policy_and_a_freed_slot_in_their_order) {
    cleanup(policy_freep) struct policy *policy = parsed(SPEC(""));

    node_add_feature(&node, (struct node_feature){.context = "a", .policy_taken = hear_policy, .slot_freed = hear_end});
    node_add_feature(&node, (struct node_feature){.context = "b"});
    node_add_feature(&node, (struct node_feature){.context = "c", .policy_taken = hear_policy});
    struct managed_agent *managed = add_agent(7, "coder", NULL);
    managed_take_policy(&node, managed, policy);
    managed_free(&node, managed);
    cr_expect_str_eq(heard, "a7test c7test a-7 ");
}
