#include "kube/node/agent_policy.h"

#include "kube/api/resources.h"
#include "policy/host.h"

/* `spec` may be NULL. */
static char *text_of(const char *name, json_object *spec) {
    scoped_json *file = kube_object_new(KUBE_POLICIES, NULL, name);
    json_object *rules = json_add_object(file, "spec");

    if (spec) {
        json_object_object_foreach (spec, key, value)
            json_object_object_add(rules, key, json_object_get(value));
    }
    json_object_object_del(rules, "approved");
    return text_copy(json_line(file));
}

char *agent_policy_empty_text(const char *name) {
    return text_of(name, NULL);
}

void agent_policy_read(json_object *object, struct agent_policy *ret) {
    json_object *spec = json_part(object, "spec");
    json_object *approval = json_part(spec, "approved");
    enum tier approved = tier_from_name(json_text(approval, "tier"));

    *ret = (struct agent_policy){
        .namespace = text_copy(kube_metadata(object, "namespace")),
        .name = text_copy(kube_metadata(object, "name")),
        .resource_version = text_copy(kube_metadata(object, "resourceVersion")),
        .text = text_of(kube_metadata(object, "name"), spec),
        .approved = approved == TIER_NONE ? TIER_PRACTICE : approved,
        .by = text_copy(json_text(approval, "by")),
        .reason = text_copy(json_text(approval, "reason")),
        .generation = json_number(json_part(object, "metadata"), "generation"),
    };
    ret->hash = policy_hash(ret->text, strlen(ret->text));
    ret->has_status = json_number(json_part(object, "status"), "observedGeneration") == ret->generation;
}

void agent_policy_release(struct agent_policy *policy) {
    free(policy->namespace);
    free(policy->name);
    free(policy->resource_version);
    free(policy->text);
    free(policy->hash);
    free(policy->by);
    free(policy->reason);
    free(policy->message);
}

bool agent_policy_check(struct agent_policy *policy) {
    if (take_value(policy->is_checked, true))
        return policy->is_valid;
    cleanup(policy_freep) struct policy *parsed = NULL;
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct pod_place place = {.namespace = policy->namespace, .cluster_domain = DEFAULT_CLUSTER_DOMAIN};
    struct problem problem;

    policy->is_valid = policy_parse(policy->text, strlen(policy->text), &parsed, &problem) >= 0 &&
                       policy_allows_tier(parsed, policy->approved, &problem) >= 0 &&
                       policy_compile_pod(parsed, &place, &ruleset, &problem) >= 0;
    /* Without its position, which is in a text that no person wrote. */
    if (!policy->is_valid)
        policy->message = text_copy(problem.text);
    else if (parsed->warning_count)
        policy->message = format("warning: %s", parsed->warnings[0].text);
    return policy->is_valid;
}

json_object *agent_policy_status(struct agent_policy *policy) {
    json_object *patch = kube_object_new(KUBE_POLICIES, NULL, NULL), *status = json_add_object(patch, "status");

    json_set_text(json_part(patch, "metadata"), "resourceVersion", policy->resource_version);
    json_set_number(status, "observedGeneration", policy->generation);
    json_set_text(status, "state", agent_policy_check(policy) ? "Ready" : "Invalid");
    json_set_text(status, "message", policy->message);
    return patch;
}
