#include "node/switching.h"

#include "node/binding.h"
#include "node/commit.h"
#include "node/entries.h"
#include "node/private.h"
#include "node/rules.h"

int switch_prepare(struct node *node, struct managed_agent *managed, const struct policy_source *source,
                   struct policy_switch *ret, struct problem *problem) {
    struct agent_spec spec = managed->spec;

    spec.policy_hash = source->hash;
    ret->managed = managed;
    return managed_prepare_policy(node, &spec, managed->agent->workspace, source->policy, &ret->settings, problem);
}

static void put_in_force(struct node *node, const struct policy_source *source, const struct policy_switch *prepared) {
    struct managed_agent *managed = prepared->managed;

    text_replace(&managed->spec.policy_hash, source->hash);
    managed_switch_rules(node, managed, &prepared->settings);
    managed_take_policy(node, managed, source->policy);
}

static const char *store_switches(struct node *node, const struct policy_source *source,
                                  const struct policy_switch *switches, size_t count) {
    struct store *store = node->store;

    policy_source_keep(node, source);
    store_put_applied_policy(store, source->policy->name, source->hash);
    for (size_t i = 0; i < count; i++) {
        const struct managed_agent *managed = switches[i].managed;
        struct agent_spec spec = managed->spec;

        spec.policy_hash = source->hash;
        managed_publish_identity(node, managed, source->hash);
        store_put_agent(store, managed->agent, &spec);
    }
    const char *error = store_commit(store);
    for (size_t i = 0; error && i < count; i++) {
        const struct managed_agent *managed = switches[i].managed;

        managed_publish_identity(node, managed, managed->spec.policy_hash);
    }
    return error;
}

const char *switch_to_applied(struct node *node, const struct policy_source *source,
                              const struct policy_switch *switches, size_t count, const struct cause *cause) {
    /* The record first: should the store then fail, its transaction leaves the earlier policy whole. */
    queue_policy(node, source->policy->name, source->hash, count, cause->by, cause->reason);
    const char *error = node_commit(node) ?: store_switches(node, source, switches, count);

    if (error)
        queue_policy(node, source->policy->name, source->hash, 0, "daemon",
                     "not applied after all: it could not be stored");
    for (size_t i = 0; !error && i < count; i++)
        put_in_force(node, source, &switches[i]);
    return error;
}

const char *switch_pod(struct node *node, const struct policy_source *source, const struct policy_switch *prepared,
                       const struct cause *cause) {
    struct managed_agent *managed = prepared->managed;

    managed_name_policy(managed, source->policy->name);
    if (!text_equal(managed->spec.policy_hash, source->hash)) {
        managed_publish_identity(node, managed, source->hash);
        text_replace(&managed->spec.policy_hash, source->hash);
        queue_agent(node, managed, "policy", cause->by ?: "kubernetes", cause->reason);
    }
    policy_source_keep(node, source);
    managed->agent->changed = true;
    const char *error = node_commit(node);

    if (!error)
        put_in_force(node, source, prepared);
    return error;
}

int switch_to_learning(struct node *node, struct managed_agent *managed, uint64_t duration, const struct cause *cause,
                       struct problem *problem) {
    const struct agent *agent = managed->agent;
    int r = managed_rebuild_rules(node, managed, true, problem);

    if (r < 0)
        return r;
    store_put_learned_policy(node->store, agent->workspace, agent->workload, managed->spec.policy_hash);
    queue_learning(node, managed, duration, cause->by, cause->reason);
    if (!node_commit(node))
        slot_set_learning(node->kernel, managed->spec.slot, clock_boot() + duration);
    return 0;
}
