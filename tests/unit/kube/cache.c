#include <criterion/criterion.h>

#include "base/memory.h"
#include "base/text.h"
#include "kube/node/cache.h"

#define LABELS(text) "'labels': {" text "}"
#define TIER(name) "'agentmon.io/tier': '" name "'"
#define POLICY(name) "'agentmon.io/policy': '" name "'"
#define APPROVED(tier) "'approved': {'tier': '" tier "', 'by': 'ann', 'reason': 'reviewed'}"
#define RULES "'leashed': {'destinations': ['example.org:443']}"

static struct cache cache;
static struct pod_plan plan;

static void begin(void) {
    cache = CACHE_EMPTY;
    cache.policies.is_listed = true;
}

static void end(void) {
    pod_plan_release(&plan);
    cache_release(&cache);
}

TestSuite(kube_cache, .init = begin, .fini = end);

/* With single quotes for double ones. */
__attribute__((format(printf, 1, 2))) static json_object *object(const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    return must(json_parse_object(text, strlen(text)));
}

static void put(struct collection *collection, json_object *owned) {
    collection_put(collection, owned);
    json_object_put(owned);
}

static void put_namespace(const char *labels) {
    put(&cache.namespaces, object("{'metadata': {'name': 'team', " LABELS("%s") "}}", labels));
}

static struct agent_policy *put_policy(const char *namespace, const char *name, const char *spec) {
    put(&cache.policies,
        object("{'metadata': {'namespace': '%s', 'name': '%s', 'generation': 2, 'resourceVersion': '7'},"
               " 'spec': {%s}, 'status': {'observedGeneration': 1}}",
               namespace, name, spec));
    struct cache_item *last = cache.policies.items;
    while (last->hh.next)
        last = last->hh.next;
    return &last->policy;
}

static const struct pod *put_pod(const char *metadata, const char *rest) {
    put(&cache.pods, object("{'metadata': {'namespace': 'team', 'name': 'p', 'uid': 'u-1', %s}%s}", metadata, rest));
    return cache_pod(&cache, "u-1");
}

static void plan_pod(const char *labels) {
    cleanup(freep) char *metadata = format(LABELS("%s"), labels);

    pod_plan_release(&plan);
    plan = cache_plan(&cache, put_pod(metadata, ""));
}

Test(kube_cache, the_grant_is_the_lowest_of_both_labels_and_the_approval) {
    static const struct {
        const char *namespace, *pod, *approval;
        enum tier granted;
    } cases[] = {
        {"", TIER("live"), APPROVED("live"), TIER_LIVE},
        {TIER("live"), "", APPROVED("live"), TIER_LIVE},
        {TIER("leashed"), TIER("live"), APPROVED("live"), TIER_LEASHED},
        {TIER("live"), TIER("leashed"), APPROVED("live"), TIER_LEASHED},
        {TIER("live"), TIER("live"), APPROVED("leashed"), TIER_LEASHED},
        {TIER("live"), TIER("live"), "'environment': 'real'", TIER_PRACTICE},
        {TIER("live"), TIER("live"), APPROVED("total"), TIER_PRACTICE},
        {TIER("live"), TIER("Live"), APPROVED("live"), TIER_PRACTICE},
        {TIER(""), TIER("live"), APPROVED("live"), TIER_PRACTICE},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *spec = format(RULES ", %s", cases[i].approval);

        put_namespace(cases[i].namespace);
        put_policy("team", "default", spec);
        plan_pod(cases[i].pod);
        cr_expect(plan.role == ROLE_AGENT && !plan.problem, "case %zu: %s", i, plan.problem);
        cr_expect_eq(plan.granted, cases[i].granted, "case %zu", i);
    }
}

Test(kube_cache, nothing_follows_from_what_has_not_been_listed) {
    cache.policies.is_listed = false;
    plan_pod("");
    cr_expect_eq(plan.role, ROLE_UNKNOWN);
    put_namespace("");
    plan_pod(POLICY("default"));
    cr_expect_eq(plan.role, ROLE_BYSTANDER);
    plan_pod(TIER("live"));
    cr_expect_eq(plan.role, ROLE_UNKNOWN);
    put_policy("team", "default", "");
    plan_pod(TIER("live"));
    cr_expect_eq(plan.role, ROLE_AGENT);
}

Test(kube_cache, in_agentmons_namespace_only_a_pods_own_label_counts) {
    put_namespace(TIER("live"));
    plan_pod("");
    cr_expect_eq(plan.role, ROLE_AGENT);
    cache.own_namespace = "team";
    plan_pod("");
    cr_expect_eq(plan.role, ROLE_BYSTANDER);
    plan_pod(TIER("live"));
    cr_expect_eq(plan.role, ROLE_AGENT);
}

Test(kube_cache, a_label_is_known_before_the_rest) {
    cache.policies.is_listed = false;
    plan_pod("");
    cr_expect_eq(plan.requested, TIER_NONE);
    plan_pod(TIER("live") ", " POLICY("own"));
    cr_expect(plan.role == ROLE_UNKNOWN && plan.requested == TIER_LIVE);
    cr_expect(!plan.policy && plan.granted == TIER_PRACTICE);
    cr_expect_str_eq(plan.policy_name, "own");
    put_namespace(TIER("leashed"));
    plan_pod("");
    cr_expect(plan.role == ROLE_UNKNOWN && plan.requested == TIER_LEASHED);
    cr_expect(!plan.policy && plan.granted == TIER_PRACTICE);
}

Test(kube_cache, the_policy_is_the_pods_else_the_namespaces_and_never_from_another_namespace) {
    put_namespace(TIER("live") ", " POLICY("shared"));
    put_policy("team", "shared", RULES ", " APPROVED("leashed"));
    put_policy("other", "own", RULES ", " APPROVED("live"));
    plan_pod(POLICY(""));
    cr_expect_str_eq(plan.policy->name, "shared");
    plan_pod(POLICY("own"));
    cr_expect(!plan.policy && plan.granted == TIER_PRACTICE);
    cr_expect_str_eq(plan.problem, "there is no AgentPolicy 'own' in the namespace team");

    scoped_json *gone = object("{'metadata': {'namespace': 'team', 'name': 'shared'}}");
    collection_remove(&cache.policies, gone);
    plan_pod("");
    cr_expect(!plan.policy && plan.granted == TIER_PRACTICE);
}

Test(kube_cache, a_broken_policy_grants_practice_and_says_why) {
    static const char *const cases[][2] = {
        {RULES ", 'practise': {}", "the nearest known key is 'practice'"},
        {RULES ", 'practice': {'write': ['${WORKDIR}']}", "write the path out"},
        {"'practice': {}", "destination"},
    };

    put_namespace(TIER("live"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *spec = format("%s, " APPROVED("live"), cases[i][0]);
        scoped_json *patch = agent_policy_status(put_policy("team", "default", spec));
        json_object *status = json_field(patch, "status", json_type_object);

        plan_pod("");
        cr_expect(!plan.policy && plan.granted == TIER_PRACTICE);
        cr_expect(strstr(plan.problem, cases[i][1]), "%s", plan.problem);
        cr_expect_str_eq(json_text(status, "state"), "Invalid");
        cr_expect(strstr(json_text(status, "message"), cases[i][1]));
    }
}

Test(kube_cache, a_status_names_the_version_that_was_checked) {
    struct agent_policy *policy = put_policy("team", "default", RULES);
    scoped_json *patch = agent_policy_status(policy);

    cr_expect_not(policy->has_status);
    cr_expect_str_eq(kube_metadata(patch, "resourceVersion"), "7");
    cr_expect_str_eq(json_line(json_field(patch, "status", json_type_object)),
                     "{\"observedGeneration\":2,\"state\":\"Ready\",\"message\":null}");
}

Test(kube_cache, an_approval_changes_no_rule) {
    cleanup(freep) char *hash = text_copy(put_policy("team", "default", RULES)->hash);

    cr_expect_str_eq(put_policy("team", "default", RULES ", " APPROVED("live"))->hash, hash);
    cr_expect_str_neq(put_policy("team", "default", RULES ", 'never': ['/a']")->hash, hash);
}

Test(kube_cache, a_workload_is_a_controller_whose_name_lasts_or_else_the_policy) {
    static const char *const cases[][4] = {
        {"apps/v1", "ReplicaSet", "web-2-5d8f", "web-2"},
        {"apps/v1", "ReplicaSet", "bare", "policy.coder"},
        {"apps/v1", "ReplicaSet", "-5d8f", "policy.coder"},
        {"apps/v1", "StatefulSet", "db", "db"},
        {"apps/v1", "DaemonSet", "scan", "scan"},
        {"batch/v1", "Job", "run-17", "policy.coder"},
        {"example.org/v1", "StatefulSet", "db", "policy.coder"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *metadata = format(
            LABELS(
                "'pod-template-hash': '5d8f'") ", 'ownerReferences': ["
                                               "{'apiVersion': 'apps/v1', 'kind': 'DaemonSet', 'name': "
                                               "'no-controller'},"
                                               "{'apiVersion': '%s', 'kind': '%s', 'name': '%s', 'controller': true}]",
            cases[i][0], cases[i][1], cases[i][2]);
        cleanup(freep) char *workload = pod_workload(put_pod(metadata, ""), "coder");

        cr_expect_str_eq(workload, cases[i][3]);
    }
}

Test(kube_cache, a_pod_changes_its_workload_with_its_policy_and_never_with_its_owner) {
    const struct pod *pod = put_pod(LABELS(""), "");
    cleanup(freep) char *next = pod_next_workload(pod, "policy.default", "coder");

    cr_expect_str_eq(next, "policy.coder");
    cr_expect_null(pod_next_workload(pod, "policy.coder", "coder"));
    cr_expect_null(pod_next_workload(pod, "web", "coder"));
    pod = put_pod(
        "'ownerReferences': [{'apiVersion': 'apps/v1', 'kind': 'StatefulSet', 'name': 'db', 'controller': true}]", "");
    cr_expect_null(pod_next_workload(pod, "policy.default", "coder"));
}

#define GATE "'name': 'agentmon-gate', 'command': ['/agentmon-gate']"

Test(kube_cache, a_gate_counts_only_if_everything_waits_for_it) {
    cr_expect(put_pod(LABELS(""), ", 'spec': {'initContainers': [{" GATE "}, {'name': 'a'}]}")->is_gated);
    cr_expect_not(put_pod(LABELS(""), ", 'spec': {'initContainers': [{'name': 'a'}, {" GATE "}]}")->is_gated);
    cr_expect_not(
        put_pod(LABELS(""), ", 'spec': {'initContainers': [{" GATE ", 'restartPolicy': 'Always'}]}")->is_gated);
    cr_expect_not(put_pod(LABELS(""), ", 'spec': {'initContainers': [{'name': 'agentmon-gate'}]}")->is_gated);
    cr_expect_not(put_pod(LABELS(""), "")->is_gated);
}

Test(kube_cache, a_cgroup_follows_from_the_daemons_own_on_either_driver) {
    static const char *const cases[][3] = {
        {"/kubepods/burstable/pod9/c", "Guaranteed", "/kubepods/podu-1"},
        {"/kubepods", "Burstable", "/kubepods/burstable/podu-1"},
        {"/k8s/kubepods/pod9/c", "BestEffort", "/k8s/kubepods/besteffort/podu-1"},
        {"/kubepods.slice/kubepods-pod9.slice/c.scope", "Guaranteed", "/kubepods.slice/kubepods-podu_1.slice"},
        {"/kubepods.slice/kubepods-pod9.slice/c.scope", "BestEffort",
         "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-podu_1.slice"},
        {"/k.slice/k-kubepods.slice/k-kubepods-pod9.slice/c.scope", "Burstable",
         "/k.slice/k-kubepods.slice/k-kubepods-burstable.slice/k-kubepods-burstable-podu_1.slice"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *status = format(", 'status': {'qosClass': '%s'}", cases[i][1]);
        const struct pod *pod = put_pod(LABELS(""), status);
        cleanup(freep) char *kubepods = kubepods_above(cases[i][0]);
        cleanup(freep) char *cgroup = pod_cgroup(kubepods, pod->uid, pod->qos);

        cr_expect_str_eq(cgroup, cases[i][2]);
    }
    cr_expect_null(kubepods_above("/"));
    cr_expect_null(kubepods_above("/system.slice/not-kubepods/agentmon.service"));
}
