/* From a resident's policy to its rules in the kernel. */

#include <fcntl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/drills.h"
#include "daemon/kubernetes.h"
#include "daemon/policy_source.h"
#include "daemon/shared_places.h"
#include "daemon/sync.h"
#include "host/namespaces.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "policy/host.h"
#include "policy/withheld.h"

uint32_t policy_tag(const char *policy_hash) {
    return strtoul(strndupa(policy_hash, 8), NULL, 16) | 1;
}

static int compile_for_pod(const struct daemon *daemon, const char *cgroup, const char *namespace,
                           const struct policy *policy, struct ruleset *ret, struct problem *problem) {
    cleanup(container_roots_release) struct container_roots roots = {0};
    const char *domain = daemon->kubernetes ? daemon->kubernetes->cluster_domain : DEFAULT_CLUSTER_DOMAIN;

    container_roots_open(cgroup, 0, &roots);
    return policy_compile_pod(policy, &(struct pod_place){namespace, domain, roots.fds, roots.count}, ret, problem);
}

int resident_prepare_policy(struct daemon *daemon, const struct placement *placement, const char *workspace,
                            const struct policy *policy, struct agent_settings *ret, struct problem *problem) {
    if (placement_keeps_rules(placement))
        return problem_at(problem, NOWHERE, KEEPS_RULES);
    bool is_container = engine_of(placement->source, NULL) != ENGINE_NONE;
    cleanup(closep) int root =
        is_container ? cgroup_open_container_root(placement->cgroup) : open("/", O_PATH | O_CLOEXEC);
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct policy_place place = {
        .workdir = placement->workdir, .home = placement->home, .root_fd = root, .protection = placement->protection};
    /* Only an agent that learns needs these marks, and they take much of the kernel's room. */
    bool learns = placement->is_to_learn || slot_standing(daemon->kernel, placement->slot)->learns_until;
    cleanup(learning_policy_release) struct learning_policy learning =
        learns ? learning_policy_of(policy, &place) : (struct learning_policy){0};
    const struct policy *marked = learns ? &learning.policy : policy;
    uint32_t shared = shared_places_find(placement);
    struct policy rest = shared_places_withhold(marked, shared);
    int r = placement_pod_uid(placement)
                ? compile_for_pod(daemon, placement->cgroup, workspace, &rest, &ruleset, problem)
                : policy_compile(&rest, &place, &ruleset, problem);

    free(rest.rules);
    if (r < 0)
        return r;
    struct agent_settings settings = {
        .seed = placement->seed,
        .policy_tag = policy_tag(placement->policy_hash),
        .flags = shared | (placement->labelled || placement_is_drill(placement) ? 0 : AGENT_LAUNCHED) |
                 (is_container && root < 0 ? AGENT_AWAITS_ROOT : 0) | (placement_pod_uid(placement) ? AGENT_IS_POD : 0),
    };
    policy_copy_limits(policy, &settings);
    r = rules_load(daemon->kernel, &ruleset, &settings.ruleset);
    if (r < 0) {
        *problem = (struct problem){0};
        snprintf(problem->text, sizeof(problem->text),
                 "the kernel has no room for its rules (%s); all policies in "
                 "force may have %d nodes together",
                 strerror(-r), MAX_RULE_NODES);
        daemon->rules_may_be_unused = true;
        return r;
    }
    *ret = settings;
    return 0;
}

void resident_name_policy(struct resident *resident, const char *name) {
    free(take_value(resident->policy_name, text_copy(name)));
    resident_name_in_record(resident);
}

void resident_take_policy(struct resident *resident, const struct policy *policy) {
    resident_name_policy(resident, policy->name);
    resident->agent->settle = policy->signals.settle;
    resident->agent->storm_within = policy->signals.storm_within;
    resident->agent->swarm_only_alerts = policy->signals.swarm_only_alerts;
    resident->agent->hold_only_agent = policy->signals.hold_only_agent;
    door_take_policy(&resident->door, policy);
    resident->lifetime = policy->resources.lifetime;
    if (resident->agent->is_drill && (!resident->lifetime || resident->lifetime > DRILL_LIFETIME))
        resident->lifetime = DRILL_LIFETIME;
    resident->limits = (struct resource_limits){
        .memory = policy->resources.memory,
        .cpu_millis = policy->resources.cpu_millis,
        .processes = policy->resources.processes,
        .max_file_write = policy->resources.max_file_write,
    };
}

void resident_switch_rules(struct daemon *daemon, const struct resident *resident,
                           const struct agent_settings *settings) {
    slot_configure(daemon->kernel, resident->placement.slot, settings);
    sweep_rules_later(daemon);
}

void resident_follow_links(struct daemon *daemon, const struct resident *resident) {
    const struct placement *placement = &resident->placement;
    cleanup(policy_source_release) struct policy_source source = {0};
    struct agent_settings settings;
    struct problem problem;

    if (policy_source_load(daemon->store, placement->policy_hash, &source, &problem) < 0 ||
        resident_prepare_policy(daemon, placement, resident->agent->workspace, source.policy, &settings, &problem) <
            0) {
        log_line("%s keeps rules that do not follow its links: %s", placement->source ?: placement->cgroup,
                 problem.text);
        slot_set_awaits_root(daemon->kernel, placement->slot, false);
    } else {
        resident_switch_rules(daemon, resident, &settings);
    }
}
