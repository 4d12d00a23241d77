#include "daemon/pod_agents.h"

#include "agentmon/gate.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/cluster.h"
#include "daemon/limits.h"
#include "daemon/notes.h"
#include "daemon/pod_routes.h"
#include "daemon/policy_source.h"
#include "daemon/self_check.h"
#include "daemon/sync.h"
#include "host/cgroup.h"
#include "host/namespaces.h"
#include "kernel/slots.h"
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

/* Loads the rules aside. `source` is to be released also after a failure. */
static int prepare(struct daemon *daemon, const struct placement *placement, const char *namespace, const char *text,
                   struct policy_source *source, struct agent_settings *ret, struct problem *problem) {
    struct placement under_it = *placement;

    policy_source_release(source);
    *source = (struct policy_source){.text = text_copy(text), .size = strlen(text)};
    under_it.policy_hash = source->hash = policy_hash(text, source->size);
    int r = policy_parse(text, source->size, &source->policy, problem);
    if (r >= 0)
        r = pod_routes_check(source->policy, problem);
    return r < 0 ? r : resident_prepare_policy(daemon, &under_it, namespace, source->policy, ret, problem);
}

static struct cause approval_of(const struct pod_plan *plan) {
    return (struct cause){.by = plan->policy ? plan->policy->by : NULL,
                          .reason = plan->policy ? plan->policy->reason : NULL};
}

struct resident *pod_admit(struct daemon *daemon, const struct pod *pod, const struct pod_plan *plan,
                           char **ret_problem) {
    cleanup(placement_release) struct placement placement = {.cgroup = find_cgroup(pod),
                                                             .labelled = true,
                                                             .source = format(POD_SOURCE "%s", pod->uid),
                                                             .tags = text_copy(pod->tags)};
    cleanup(policy_source_release) struct policy_source source = {0};
    cleanup(freep) char *workload = pod_workload(pod, plan->policy_name);
    cleanup(freep) char *nothing = agent_policy_empty_text(plan->policy_name);
    struct agent_settings settings;
    struct problem problem;

    placement_draw(&placement);
    *ret_problem = residents_obstacle(daemon, placement.cgroup) ?: residents_make_room(daemon, workload, &placement);
    if (*ret_problem)
        return NULL;
    bool has_rules = plan->policy &&
                     prepare(daemon, &placement, pod->namespace, plan->policy->text, &source, &settings, &problem) >= 0;
    if (!has_rules && prepare(daemon, &placement, pod->namespace, nothing, &source, &settings, &problem) < 0) {
        *ret_problem = text_copy(problem.text);
        return NULL;
    }
    placement.policy_hash = text_copy(source.hash);
    slot_configure(daemon->kernel, placement.slot, &settings);
    slot_close_gate(daemon->kernel, placement.slot, has_rules ? GATE_NOT_YET : GATE_NO_POLICY);

    struct agent *agent =
        agent_start(&daemon->tiers, pod->namespace, workload, has_rules ? plan->granted : TIER_PRACTICE, clock_boot());
    free(take_value(agent->name, text_copy(pod->name)));
    agent->waiting = !cgroup_is_populated(placement.cgroup);
    struct resident *resident = resident_new(daemon, agent, &placement, source.policy);
    struct cause approval = approval_of(plan);

    /* No disk delays this: the kubelet has heard of the pod too. The gate waits for the store. */
    resident_publish_tier(daemon, resident);
    int r = resident_bind(daemon, resident);
    resident->image = text_copy(pod->image);
    if (pod->tag_problem)
        log_line("pod %s/%s: a tag is left out: %s", pod->namespace, pod->name, pod->tag_problem);
    policy_source_keep(daemon, &source);
    note_agent(daemon, resident, "start", approval.by, approval.reason);
    if (r >= 0)
        return resident;
    *ret_problem = format("cannot confine the cgroup %s: %s", resident->placement.cgroup, strerror(-r));
    resident_end(daemon, resident, NULL, *ret_problem);
    return NULL;
}

static bool is_under(const struct daemon *daemon, const struct resident *resident, const char *hash) {
    return resident->policy_name && text_equal(resident->placement.policy_hash, hash) &&
           slot_has_policy(daemon->kernel, resident->placement.slot, policy_tag(hash));
}

/* New rules may allow more, so they count only once they are recorded and stored. Gives why they do not, or NULL. */
static char *switch_policy(struct daemon *daemon, struct resident *resident, const struct pod_plan *plan) {
    cleanup(policy_source_release) struct policy_source source = {0};
    struct placement *placement = &resident->placement;
    struct cause approval = approval_of(plan);
    struct agent_settings settings;
    struct problem problem;

    if (prepare(daemon, placement, resident->agent->workspace, plan->policy->text, &source, &settings, &problem) < 0)
        return format("the AgentPolicy '%s' cannot be put in force: %s", plan->policy_name, problem.text);
    resident_name_policy(resident, source.policy->name);
    if (!text_equal(placement->policy_hash, source.hash)) {
        resident_publish_identity(daemon, resident, source.hash);
        free(take_value(placement->policy_hash, text_copy(source.hash)));
        note_agent(daemon, resident, "policy", approval.by ?: "kubernetes", approval.reason);
    }
    policy_source_keep(daemon, &source);
    resident->agent->changed = true;
    daemon_sync(daemon);
    if (sync_error(daemon))
        return format("the AgentPolicy '%s' cannot be stored: %s", plan->policy_name, sync_error(daemon));
    resident_switch_rules(daemon, resident, &settings);
    resident_take_policy(resident, source.policy);
    doors_reconcile(daemon);
    return NULL;
}

static void regrant(struct daemon *daemon, struct resident *resident, enum tier granted, const struct cause *cause) {
    resident_refresh(daemon, resident);
    struct agent *agent = resident->agent;
    union tier_word drop = {slot_standing(daemon->kernel, resident->placement.slot)->drop};
    enum tier own = agent_own_tier(agent);

    agent_regrant(&daemon->tiers, agent, granted, drop.epoch == agent->epoch ? drop.tier : TIER_NONE, cause,
                  clock_boot());
    if (agent_own_tier(agent) == own)
        note_agent(daemon, resident, "grant", cause->by, cause->reason);
}

static void follow_workload(struct daemon *daemon, struct resident *resident, const struct pod *pod,
                            const struct pod_plan *plan) {
    cleanup(freep) char *workload = pod_next_workload(pod, resident->agent->workload, plan->policy_name);

    if (!workload)
        return;
    resident_refresh(daemon, resident);
    cluster_move_pod(daemon, resident->agent, workload);
    resident_name_in_record(resident);
    resident_publish_identity(daemon, resident, resident->placement.policy_hash);
}

char *pod_follow(struct daemon *daemon, struct resident *resident, const struct pod *pod, const struct pod_plan *plan,
                 bool may_loosen) {
    const struct agent *agent = resident->agent;
    cleanup(freep) char *cgroup = resident->cgroup_id ? NULL : find_cgroup(pod);
    char *problem = text_copy(plan->problem);

    free(take_value(resident->image, text_copy(pod->image)));
    resident->door.shares_host_network = pod->shares_host_network;
    if (cgroup && !text_equal(cgroup, resident->placement.cgroup))
        resident_move(daemon, resident, cgroup);
    /* Before its grant changes, which can hide a drop, and rises as far as the workload's hold. */
    follow_workload(daemon, resident, pod, plan);
    /* Before its new rules, so that it never has those at its earlier tier. */
    if (plan->granted < agent->granted) {
        const char *why =
            plan->requested == plan->granted ? "its label asks for no more" : "its policy is approved for no more";

        regrant(daemon, resident, plan->granted, &(struct cause){.by = "kubernetes", .reason = problem ?: why});
    }
    if (plan->policy && !is_under(daemon, resident, plan->policy->hash))
        problem = switch_policy(daemon, resident, plan);
    if (problem && agent->granted > TIER_PRACTICE)
        regrant(daemon, resident, TIER_PRACTICE, &(struct cause){.by = "daemon", .reason = problem});
    if (!problem && plan->granted > agent->granted && may_loosen && !cluster_holds_problem(daemon)) {
        struct cause approval = approval_of(plan);

        regrant(daemon, resident, plan->granted, &approval);
    }

    unsigned slot = resident->placement.slot;
    if (problem || slot_standing(daemon->kernel, slot)->gate_closed)
        slot_close_gate(daemon->kernel, slot, problem ? GATE_NO_POLICY : GATE_NOT_YET);
    return problem ?: text_copy(resident->limit_problem) ?: pod_routes_problem(daemon, resident);
}

void pod_tend(struct daemon *daemon, struct resident *resident, bool may_loosen) {
    const struct kubernetes *kubernetes = daemon->kubernetes;
    struct agent *agent = resident->agent;
    unsigned slot = resident->placement.slot;
    cleanup(container_roots_release) struct container_roots started = {0};

    container_roots_open(resident->placement.cgroup, resident->newest_container, &started);
    if (started.count && !sync_error(daemon)) {
        resident->newest_container = started.newest;
        resident_follow_links(daemon, resident);
    }
    bool is_ready = slot_standing(daemon->kernel, slot)->gate_closed == GATE_NOT_YET && cluster_admits(daemon, agent) &&
                    may_loosen && kubernetes_knows_resolvers(kubernetes) && !agent->waiting && !sync_error(daemon) &&
                    !self_check_fault(daemon) && !limits_apply(resident) && pod_routes_are_ready(daemon, resident);
    if (!is_ready)
        return;
    /* Its gate is a process, so it has counted as running, and a hold that came since has spared it. */
    agent_apply_hold(&daemon->tiers, agent, clock_boot());
    if (!agent->changed)
        slot_close_gate(daemon->kernel, slot, 0);
}
