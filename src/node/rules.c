#include "node/rules.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/log.h"
#include "host/namespaces.h"
#include "kernel/rules.h"
#include "kernel/slots.h"
#include "node/policy_source.h"
#include "node/private.h"
#include "node/shared_places.h"
#include "policy/host.h"
#include "policy/withheld.h"

#define RULES_GRACE SECOND
#define LONGEST_RULES_GRACE (10 * SECOND) /* or steady changes would keep every unused rule for good */

uint32_t policy_tag(const char *policy_hash) {
    return strtoul(strndupa(policy_hash, 8), NULL, 16) | 1;
}

static int compile_for_pod(const struct node *node, const char *cgroup, const char *namespace,
                           const struct policy *policy, struct ruleset *ret, struct problem *problem) {
    cleanup(container_roots_release) struct container_roots roots = {0};
    const char *domain = node->network.cluster ? node->network.cluster->domain : DEFAULT_CLUSTER_DOMAIN;

    container_roots_open(cgroup, 0, &roots);
    return policy_compile_pod(policy, &(struct pod_place){namespace, domain, roots.fds, roots.count}, ret, problem);
}

int managed_prepare_policy(struct node *node, const struct agent_spec *spec, const char *workspace,
                           const struct policy *policy, struct agent_settings *ret, struct problem *problem) {
    if (agent_spec_keeps_rules(spec))
        return problem_at(problem, NOWHERE, KEEPS_RULES);
    bool is_container = engine_of(spec->source, NULL) != ENGINE_NONE;
    cleanup(closep) int root = is_container ? cgroup_open_container_root(spec->cgroup) : open("/", O_PATH | O_CLOEXEC);
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct policy_place place = {
        .workdir = spec->workdir, .home = spec->home, .root_fd = root, .protection = spec->protection};
    /* Only an agent that learns needs these marks, and they take much of the kernel's room. */
    bool learns = spec->is_to_learn || slot_standing(node->kernel, spec->slot)->learns_until;
    cleanup(learning_policy_release) struct learning_policy learning =
        learns ? learning_policy_of(policy, &place) : (struct learning_policy){0};
    const struct policy *marked = learns ? &learning.policy : policy;
    uint32_t shared = shared_places_find(spec);
    struct policy rest = shared_places_withhold(marked, shared);
    int r = agent_spec_pod_uid(spec) ? compile_for_pod(node, spec->cgroup, workspace, &rest, &ruleset, problem)
                                     : policy_compile(&rest, &place, &ruleset, problem);

    free(rest.rules);
    if (r < 0)
        return r;
    struct agent_settings settings = {
        .seed = spec->seed,
        .policy_tag = policy_tag(spec->policy_hash),
        .flags = shared | (spec->labelled || agent_spec_is_drill(spec) ? 0 : AGENT_LAUNCHED) |
                 (is_container && root < 0 ? AGENT_AWAITS_ROOT : 0) | (agent_spec_pod_uid(spec) ? AGENT_IS_POD : 0),
    };
    policy_copy_limits(policy, &settings);
    r = rules_load(node->kernel, &ruleset, &settings.ruleset);
    if (r < 0) {
        problem_write(problem, NOWHERE,
                      "the kernel has no room for its rules (%s); all policies in force may have %d nodes together",
                      strerror(-r), MAX_RULE_NODES);
        node->rules.may_be_unused = true;
        return r;
    }
    *ret = settings;
    return 0;
}

void managed_switch_rules(struct node *node, const struct managed_agent *managed,
                          const struct agent_settings *settings) {
    slot_configure(node->kernel, managed->spec.slot, settings);
    sweep_rules_later(node);
}

int managed_rebuild_rules(struct node *node, const struct managed_agent *managed, bool is_to_learn,
                          struct problem *problem) {
    cleanup(policy_source_release) struct policy_source source = {0};
    struct agent_spec spec = managed->spec;
    struct agent_settings settings;

    spec.is_to_learn = is_to_learn;
    int r = policy_source_load(node->store, spec.policy_hash, &source, problem);
    if (r >= 0)
        r = managed_prepare_policy(node, &spec, managed->agent->workspace, source.policy, &settings, problem);
    if (r >= 0)
        managed_switch_rules(node, managed, &settings);
    return r;
}

void managed_follow_links(struct node *node, const struct managed_agent *managed) {
    const struct agent_spec *spec = &managed->spec;
    struct problem problem;

    if (managed_rebuild_rules(node, managed, false, &problem) >= 0)
        return;
    log_line("%s keeps rules that do not follow its links: %s", spec->source ?: spec->cgroup, problem.text);
    slot_set_awaits_root(node->kernel, spec->slot, false);
}

void sweep_rules_later(struct node *node) {
    uint64_t now = clock_boot();

    node->rules.sweep_by = node->rules.sweep_by ?: now + LONGEST_RULES_GRACE;
    node->rules.keep_until = MIN(now + RULES_GRACE, node->rules.sweep_by);
    node->rules.may_be_unused = true;
}

void rules_tick(struct node *node) {
    if (clock_boot() > node->rules.keep_until && take_value(node->rules.may_be_unused, false)) {
        node->rules.sweep_by = 0;
        rules_sweep(node->kernel);
    }
}
