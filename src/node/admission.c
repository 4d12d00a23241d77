#include "node/admission.h"

#include "host/cgroup.h"
#include "node/binding.h"
#include "node/entries.h"
#include "node/network.h"
#include "node/news.h"
#include "node/private.h"
#include "node/rules.h"
#include "tiers/agents.h"

/* Gives the agent an empty slot. Returns false if there is none. */
static bool find_slot(struct node *node, const char *workload, struct agent_spec *spec) {
    /* An ended sibling gives up its name, and a drop of its last moment becomes a hold. */
    for_each_managed (node, sibling)
        if (sibling->agent && text_equal(sibling->agent->workload, workload))
            managed_refresh(node, sibling);
    network_refresh(node);

    spec->slot = node_free_slot(node);
    if (spec->slot == MAX_AGENTS)
        return false;
    slot_reset(node->kernel, spec->slot, spec->serial);
    return true;
}

/* No disk may delay this: the kubelet has heard of the pod too. The gate waits for the store. */
static int confine_pod(struct node *node, const struct admission *admission, struct managed_agent *managed) {
    managed->image = text_copy(admission->pod.image);
    slot_close_gate(node->kernel, managed->spec.slot, admission->pod.gate);
    managed_publish_tier(node, managed);
    return managed_bind(node, managed);
}

enum admission_result node_admit(struct node *node, const struct admission *admission, struct managed_agent **ret,
                                 struct problem *problem) {
    struct agent_spec *spec = admission->spec;
    const struct policy *policy = admission->policy->policy;
    struct agent_settings settings;

    if (!find_slot(node, admission->workload, spec)) {
        problem_write(problem, NOWHERE, "this host already has %d agents, the most it can", MAX_AGENTS);
        return ADMISSION_FAILED;
    }
    text_replace(&spec->policy_hash, admission->policy->hash);
    if (managed_prepare_policy(node, spec, admission->workspace, policy, &settings, problem) < 0)
        return ADMISSION_NO_RULES;
    slot_configure(node->kernel, spec->slot, &settings);

    struct agent *agent =
        agent_start(&node->tiers, admission->workspace, admission->workload, admission->granted, clock_boot());
    if (admission->pod.name) {
        text_replace(&agent->name, admission->pod.name);
        agent->waiting = !cgroup_is_populated(spec->cgroup);
    }
    struct managed_agent *managed = managed_new(node, agent, spec, policy);
    int r = admission->pod.name ? confine_pod(node, admission, managed) : 0;

    policy_source_keep(node, admission->policy);
    queue_agent(node, managed, "start", admission->by, admission->reason);
    if (r < 0) {
        problem_write(problem, NOWHERE, "cannot confine the cgroup %s: %s", managed->spec.cgroup, strerror(-r));
        managed_end(node, managed, NULL, problem->text);
        return ADMISSION_FAILED;
    }
    *ret = managed;
    return ADMITTED;
}
