#include "node/agents.h"

#include <inttypes.h>
#include <sys/param.h>

#include "node/private.h"
#include "tiers/agents.h"

char *agent_spec_run(const struct agent_spec *spec) {
    return format("%" PRIx64, spec->serial);
}

void managed_name_in_record(struct managed_agent *managed) {
    const struct agent *agent = managed->agent;
    cleanup(freep) char *run = agent_spec_run(&managed->spec);
    struct entry entry = {.workspace = agent->workspace,
                          .workload = agent->workload,
                          .agent = agent->name,
                          .policy = managed->policy_name,
                          .run = run,
                          .tags.spelled = managed->spec.tags};

    fields_reset(&managed->identity);
    entry_write_identity(&entry, &managed->identity);
}

struct managed_agent *const *node_slots(const struct node *node) {
    return node->agents;
}

struct managed_agent *const *node_slots_end(const struct node *node) {
    return node->agents + node->slots_in_use;
}

unsigned node_free_slot(const struct node *node) {
    unsigned slot = 0;

    while (slot < MAX_AGENTS && node->agents[slot])
        slot++;
    return slot;
}

void agent_spec_draw(struct agent_spec *spec) {
    /* Random, so that no event of a lost store's agent is ever taken for a new one's. It must fit a JSON integer. */
    arc4random_buf(&spec->serial, sizeof(uint64_t));
    spec->serial = spec->serial >> 16 | UINT64_C(1) << 48;
    arc4random_buf(&spec->seed, sizeof(uint64_t));
}

struct managed_agent *managed_new(struct node *node, struct agent *agent, struct agent_spec *spec,
                                  const struct policy *policy) {
    struct managed_agent *managed = allocate(struct managed_agent);

    managed->agent = agent;
    managed->recorded_tier = TIER_NONE;
    managed->spec = take_value(*spec, (struct agent_spec){0});
    managed->secret_values.also = &node->credential_values;
    agent->owner = managed;
    agent->is_drill = agent_spec_is_drill(&managed->spec);
    if (managed_pod_uid(managed)) {
        agent_set_pod(&node->tiers, agent, managed_pod_uid(managed));
        HASH_ADD_KEYPTR(by_pod, node->agents_by_pod, agent->pod_uid, strlen(agent->pod_uid), managed);
    }
    if (policy)
        managed_take_policy(node, managed, policy);
    else
        managed_name_in_record(managed);
    node->agents[managed->spec.slot] = managed;
    node->slots_in_use = MAX(node->slots_in_use, managed->spec.slot + 1);
    return managed;
}

struct managed_agent *managed_of_pod(const struct node *node, const char *uid) {
    struct managed_agent *managed;

    HASH_FIND(by_pod, node->agents_by_pod, uid, strlen(uid), managed);
    return managed;
}

static void forget_pod(struct node *node, struct managed_agent *managed) {
    if (managed->agent && managed->agent->pod_uid)
        HASH_DELETE(by_pod, node->agents_by_pod, managed);
}

void managed_drop_agent(struct node *node, struct managed_agent *managed) {
    forget_pod(node, managed);
    agent_end(&node->tiers, take_ptr(managed->agent), clock_boot());
}

void managed_free(struct node *node, struct managed_agent *managed) {
    unsigned slot = managed->spec.slot;

    forget_pod(node, managed);
    node->agents[slot] = NULL;
    while (node->slots_in_use && !node->agents[node->slots_in_use - 1])
        node->slots_in_use--;
    agent_spec_release(&managed->spec);
    fields_release(&managed->identity);
    free(managed->policy_name);
    free(managed->limit_problem);
    free(managed->image);
    free(managed->missed_start.cgroup);
    call_features(node, slot_freed, slot);
    known_release(&managed->secret_values);
    free(managed);
}

struct managed_agent *managed_of_serial(const struct node *node, uint64_t serial) {
    for_each_managed (node, managed)
        if (managed->spec.serial == serial)
            return managed;
    return NULL;
}

struct managed_agent *managed_of_event(const struct node *node, const struct event *event) {
    struct managed_agent *managed = event->slot < MAX_AGENTS ? node->agents[event->slot] : NULL;

    return managed && managed->spec.serial == event->serial ? managed : NULL;
}

void managed_name_policy(struct managed_agent *managed, const char *name) {
    text_replace(&managed->policy_name, name);
    managed_name_in_record(managed);
}

void managed_take_policy(struct node *node, struct managed_agent *managed, const struct policy *policy) {
    managed_name_policy(managed, policy->name);
    managed->agent->settle = policy->signals.settle;
    managed->agent->storm_within = policy->signals.storm_within;
    managed->agent->swarm_only_alerts = policy->signals.swarm_only_alerts;
    managed->agent->hold_only_agent = policy->signals.hold_only_agent;
    call_features(node, policy_taken, managed, policy);
    managed->lifetime = policy->resources.lifetime;
    if (managed->agent->is_drill && (!managed->lifetime || managed->lifetime > DRILL_LIFETIME))
        managed->lifetime = DRILL_LIFETIME;
    managed->limits = (struct resource_limits){
        .memory = policy->resources.memory,
        .cpu_millis = policy->resources.cpu_millis,
        .processes = policy->resources.processes,
        .max_file_write = policy->resources.max_file_write,
    };
}
