#include "kube/node/pod_agents.h"

#include "agentmon/gate.h"
#include "base/log.h"
#include "broker/listeners.h"
#include "host/cgroup.h"
#include "host/namespaces.h"
#include "kernel/slots.h"
#include "kube/node/cluster.h"
#include "kube/node/pod_routes.h"
#include "node/admission.h"
#include "node/binding.h"
#include "node/commit.h"
#include "node/entries.h"
#include "node/limits.h"
#include "node/news.h"
#include "node/policy_source.h"
#include "node/rules.h"
#include "node/self_check.h"
#include "node/switching.h"
#include "tiers/agents.h"
#include "tiers/grants.h"

/* A daemon in a pod is below it. One that runs beside the kubelet finds it in the usual places. */
static char *find_kubepods(void) {
    cleanup(freep) char *own = NULL;
    char *above = cgroup_of_process(getpid(), &own) < 0 ? NULL : kubepods_above(own);

    return above ?: text_copy(cgroup_exists("/kubepods.slice") ? "/kubepods.slice" : "/kubepods");
}

/* Where it is, else where it will be. The class in a pod's status can be forged, and the kubelet ignores it. */
static char *find_cgroup(const struct pod *pod) {
    cleanup(freep) char *kubepods = find_kubepods();

    for (enum qos_class qos = 0; qos < QOS_CLASS_COUNT; qos++) {
        cleanup(freep) char *cgroup = pod_cgroup(kubepods, pod->uid, qos);

        if (cgroup_exists(cgroup))
            return take_ptr(cgroup);
    }
    return pod_cgroup(kubepods, pod->uid, pod->qos);
}

bool pod_has_cgroup(const struct pod *pod) {
    cleanup(freep) char *cgroup = find_cgroup(pod);

    return cgroup_exists(cgroup);
}

bool pod_has_processes(const struct pod *pod) {
    cleanup(freep) char *cgroup = find_cgroup(pod);

    return cgroup_is_populated(cgroup);
}

/* `ret` is to be released also after a failure. */
static int read_policy(const char *text, struct policy_source *ret, struct problem *problem) {
    *ret = (struct policy_source){.text = text_copy(text), .size = strlen(text)};
    ret->hash = policy_hash(text, ret->size);
    int r = policy_parse(text, ret->size, &ret->policy, problem);

    return r < 0 ? r : pod_routes_check(ret->policy, problem);
}

static struct cause approval_of(const struct pod_plan *plan) {
    return (struct cause){.by = plan->policy ? plan->policy->by : NULL,
                          .reason = plan->policy ? plan->policy->reason : NULL};
}

struct managed_agent *pod_admit(struct kubernetes *kubernetes, const struct pod *pod, const struct pod_plan *plan,
                                char **ret_problem) {
    cleanup(agent_spec_release) struct agent_spec spec = {.cgroup = find_cgroup(pod),
                                                          .labelled = true,
                                                          .source = format(POD_SOURCE "%s", pod->uid),
                                                          .tags = text_copy(pod->tags)};
    cleanup(policy_source_release) struct policy_source own = {0}, empty = {0};
    cleanup(freep) char *workload = pod_workload(pod, plan->policy_name);
    cleanup(freep) char *nothing = agent_policy_empty_text(plan->policy_name);
    struct cause approval = approval_of(plan);
    struct admission admission = {
        pod->namespace, workload,    plan->granted,   &spec,
        &own,           approval.by, approval.reason, .pod = {pod->name, pod->image, GATE_NOT_YET}};
    enum admission_result result = ADMISSION_NO_RULES;
    struct managed_agent *managed = NULL;
    struct problem problem;

    agent_spec_draw(&spec);
    if ((*ret_problem = node_obstacle_to_label(kubernetes->node, spec.cgroup)))
        return NULL;
    if (plan->policy && read_policy(plan->policy->text, &own, &problem) >= 0)
        result = node_admit(kubernetes->node, &admission, &managed, &problem);
    /* It is an agent all the same, with no rules. */
    if (result == ADMISSION_NO_RULES && read_policy(nothing, &empty, &problem) >= 0) {
        admission.granted = TIER_PRACTICE;
        admission.policy = &empty;
        admission.pod.gate = GATE_NO_POLICY;
        result = node_admit(kubernetes->node, &admission, &managed, &problem);
    }
    if (result != ADMITTED)
        *ret_problem = text_copy(problem.text);
    else if (pod->tag_problem)
        log_line("pod %s/%s: a tag is left out: %s", pod->namespace, pod->name, pod->tag_problem);
    return managed;
}

static bool is_under(struct kubernetes *kubernetes, const struct managed_agent *managed, const char *hash) {
    return managed->policy_name && text_equal(managed->spec.policy_hash, hash) &&
           slot_has_policy(node_kernel(kubernetes->node), managed->spec.slot, policy_tag(hash));
}

/* Returns why it keeps its rules, on the heap, or NULL. */
static char *switch_policy(struct kubernetes *kubernetes, struct managed_agent *managed, const struct pod_plan *plan) {
    cleanup(policy_source_release) struct policy_source source = {0};
    struct cause approval = approval_of(plan);
    struct policy_switch prepared;
    struct problem problem;

    if (read_policy(plan->policy->text, &source, &problem) < 0 ||
        switch_prepare(kubernetes->node, managed, &source, &prepared, &problem) < 0)
        return format("the AgentPolicy '%s' cannot be put in force: %s", plan->policy_name, problem.text);
    const char *error = switch_pod(kubernetes->node, &source, &prepared, &approval);
    if (error)
        return format("the AgentPolicy '%s' cannot be stored: %s", plan->policy_name, error);
    listeners_reconcile(kubernetes->broker);
    return NULL;
}

static void regrant(struct kubernetes *kubernetes, struct managed_agent *managed, enum tier granted,
                    const struct cause *cause) {
    managed_refresh(kubernetes->node, managed);
    struct agent *agent = managed->agent;
    union tier_word drop = {slot_standing(node_kernel(kubernetes->node), managed->spec.slot)->drop};
    enum tier own = agent_own_tier(agent);

    agent_regrant(node_tiers(kubernetes->node), agent, granted, drop.epoch == agent->epoch ? drop.tier : TIER_NONE,
                  cause, clock_boot());
    if (agent_own_tier(agent) == own)
        queue_agent(kubernetes->node, managed, "grant", cause->by, cause->reason);
}

static void follow_workload(struct kubernetes *kubernetes, struct managed_agent *managed, const struct pod *pod,
                            const struct pod_plan *plan) {
    cleanup(freep) char *workload = pod_next_workload(pod, managed->agent->workload, plan->policy_name);

    if (!workload)
        return;
    managed_refresh(kubernetes->node, managed);
    cluster_move_pod(kubernetes, managed->agent, workload);
    managed_name_in_record(managed);
    managed_publish_identity(kubernetes->node, managed, managed->spec.policy_hash);
}

char *pod_follow(struct kubernetes *kubernetes, struct managed_agent *managed, const struct pod *pod,
                 const struct pod_plan *plan, bool may_loosen) {
    const struct agent *agent = managed->agent;
    cleanup(freep) char *cgroup = managed->cgroup_id ? NULL : find_cgroup(pod);
    char *problem = text_copy(plan->problem);

    text_replace(&managed->image, pod->image);
    managed->shares_host_network = pod->shares_host_network;
    if (cgroup && !text_equal(cgroup, managed->spec.cgroup))
        managed_move(kubernetes->node, managed, cgroup);
    /* Before its grant changes, which can hide a drop, and rises as far as the workload's hold. */
    follow_workload(kubernetes, managed, pod, plan);
    /* Before its new rules, so that it never has those at its earlier tier. */
    if (plan->granted < agent->granted) {
        const char *why =
            plan->requested == plan->granted ? "its label asks for no more" : "its policy is approved for no more";

        regrant(kubernetes, managed, plan->granted, &(struct cause){.by = "kubernetes", .reason = problem ?: why});
    }
    if (plan->policy && !is_under(kubernetes, managed, plan->policy->hash))
        problem = switch_policy(kubernetes, managed, plan);
    if (problem && agent->granted > TIER_PRACTICE)
        regrant(kubernetes, managed, TIER_PRACTICE, &(struct cause){.by = "daemon", .reason = problem});
    if (!problem && plan->granted > agent->granted && may_loosen && !cluster_holds_problem(kubernetes)) {
        struct cause approval = approval_of(plan);

        regrant(kubernetes, managed, plan->granted, &approval);
    }

    unsigned slot = managed->spec.slot;
    if (problem || slot_standing(node_kernel(kubernetes->node), slot)->gate_closed)
        slot_close_gate(node_kernel(kubernetes->node), slot, problem ? GATE_NO_POLICY : GATE_NOT_YET);
    return problem ?: text_copy(managed->limit_problem) ?: pod_routes_problem(kubernetes, managed);
}

void pod_tend(struct kubernetes *kubernetes, struct managed_agent *managed, bool may_loosen) {
    struct agent *agent = managed->agent;
    unsigned slot = managed->spec.slot;
    cleanup(container_roots_release) struct container_roots started = {0};

    container_roots_open(managed->spec.cgroup, managed->newest_container, &started);
    if (started.count && !node_commit_error(kubernetes->node)) {
        managed->newest_container = started.newest;
        managed_follow_links(kubernetes->node, managed);
    }
    bool is_ready = slot_standing(node_kernel(kubernetes->node), slot)->gate_closed == GATE_NOT_YET &&
                    cluster_admits(kubernetes, agent) && may_loosen && cluster_dns_is_known(&kubernetes->dns) &&
                    !agent->waiting && !node_commit_error(kubernetes->node) && !self_check_fault(kubernetes->node) &&
                    !limits_apply(managed) && pod_routes_are_ready(kubernetes, managed);
    if (!is_ready)
        return;
    /* Its gate is a process, so it has counted as running, and a hold that came since has spared it. */
    agent_apply_hold(node_tiers(kubernetes->node), agent, clock_boot());
    if (!agent->changed)
        slot_close_gate(node_kernel(kubernetes->node), slot, 0);
}
