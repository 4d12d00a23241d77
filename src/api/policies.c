/* Requests that change or show the policy of running agents. */

#include "api/requests.h"
#include "base/base64.h"
#include "broker/credentials.h"
#include "broker/listeners.h"
#include "node/limits.h"
#include "node/rules.h"
#include "node/switching.h"
#include "policy/compare.h"

#define LOOSENS_POLICY "this loosens the policy, so it needs --reason: %s"

struct switchover {
    struct policy_source source;
    const char *reason;
    bool is_dry_run, has_told_of_loosening;
    struct policy_switch *agents;
    size_t agent_count;
};

static void switchover_release(struct switchover *switchover) {
    policy_source_release(&switchover->source);
    free(switchover->agents);
}

static bool may_replace(const struct request *request, struct switchover *switchover, const char *hash) {
    cleanup(policy_source_release) struct policy_source earlier = {0};
    struct problem why;

    if (switchover->reason || !hash || text_equal(hash, switchover->source.hash) ||
        (policy_source_load(node_store(request->node), hash, &earlier, &why) >= 0 &&
         !policy_loosens(earlier.policy, switchover->source.policy, &why)))
        return true;
    cleanup(freep) char *detail = problem_format(json_text(request->body, "policyFile") ?: "policy", &why);
    if (!switchover->is_dry_run)
        return call_fail(request->call, EXIT_USAGE, LOOSENS_POLICY, detail);
    if (!take_value(switchover->has_told_of_loosening, true))
        call_say(request->call, LOOSENS_POLICY, detail);
    return true;
}

/* `policy suggest` names its result after the workload, whatever the policy under which that has learned is called. */
static bool is_concerned(struct node *node, const struct managed_agent *managed, const char *name) {
    if (!managed->agent || managed_pod_uid(managed))
        return false;
    if (text_equal(managed->policy_name ?: "", name))
        return true;
    cleanup(freep) char *suggested = policy_name_for(managed->agent->workspace, managed->agent->workload);
    if (!text_equal(suggested, name))
        return false;
    cleanup(freep) char *workload = format("%s/%s", managed->agent->workspace, managed->agent->workload);
    cleanup(freep) char *learned = store_learned_policy(node_store(node), workload);

    return learned && text_equal(learned, managed->spec.policy_hash);
}

/* Builds every agent's rules aside. If one fails, none has changed. */
static bool prepare(const struct request *request, struct switchover *switchover) {
    const struct policy *policy = switchover->source.policy;
    cleanup(freep) char *applied = store_applied_policy(node_store(request->node), policy->name);
    const char *checked = applied;
    struct problem problem;

    if (!may_replace(request, switchover, applied))
        return false;
    for_each_managed (request->node, managed) {
        const char *hash = managed->spec.policy_hash;

        if (!is_concerned(request->node, managed, policy->name))
            continue;
        if (agent_spec_keeps_rules(&managed->spec)) {
            call_say(request->call, "%s/%s does not switch: " KEEPS_RULES, managed->agent->workspace,
                     managed->agent->name);
            continue;
        }
        if (!text_equal(checked ?: "", hash) && !may_replace(request, switchover, checked = hash))
            return false;
        struct policy_switch *prepared = array_append(switchover->agents, switchover->agent_count);
        if (policy_allows_tier(policy, managed->agent->granted, &problem) < 0 ||
            credentials_allow_tier(request->api->broker, policy, listener_routes(request->api->broker, managed),
                                   managed->agent->workspace, managed->agent->granted, &problem) < 0 ||
            switch_prepare(request->node, managed, &switchover->source, prepared, &problem) < 0)
            return request_reject_policy(request, &problem);
    }
    return true;
}

static void answer_dry_run(const struct request *request, const struct switchover *switchover) {
    for (size_t i = 0; i < switchover->agent_count; i++) {
        const struct agent *agent = switchover->agents[i].managed->agent;

        call_say(request->call, "%s/%s would switch", agent->workspace, agent->name);
    }
    call_say(request->call, "nothing has changed; `--policy %s` would name it%s", switchover->source.policy->name,
             switchover->agent_count ? "" : ", and no agent would switch");
}

void handle_apply(const struct request *request) {
    cleanup(switchover_release) struct switchover switchover = {.is_dry_run =
                                                                    field_is(request->body, "command", "rehearse")};
    const struct policy_source *source = &switchover.source;
    struct node *node = request->node;

    /* For those that are prepared, and then not put in force. */
    sweep_rules_later(node);
    if (!request_reason(request, &switchover.reason) || !request_policy(request, &switchover.source) ||
        !prepare(request, &switchover))
        return;
    if (switchover.is_dry_run) {
        answer_dry_run(request, &switchover);
        return;
    }

    const char *error = switch_to_applied(node, source, switchover.agents, switchover.agent_count,
                                          &(struct cause){.by = request->person, .reason = switchover.reason});
    if (error) {
        call_fail(request->call, EXIT_NO, "nothing has changed, because it could not be stored: %s", error);
        return;
    }
    for (size_t i = 0; i < switchover.agent_count; i++) {
        struct managed_agent *managed = switchover.agents[i].managed;
        const char *problem = limits_apply(managed);
        call_say(request->call, "%s/%s is under it now%s%s", managed->agent->workspace, managed->agent->name,
                 problem ? ", but for " : "", problem ?: "");
    }
    call_say(request->call, "applied: `--policy %s` names it from now on", source->policy->name);
}

/* The request has the serial of an agent, the name of an applied policy, or that of a workload. */
void handle_policy(const struct request *request) {
    const char *applied = json_text(request->body, "applied"), *name = applied ?: json_text(request->body, "name") ?: "";
    const struct managed_agent *managed = managed_of_serial(request->node, json_number(request->body, "serial"));
    const struct agent_spec *spec = managed && managed->agent ? &managed->spec : NULL;
    cleanup(freep) char *hash =
        spec ? text_copy(spec->policy_hash)
             : (applied ? store_applied_policy : store_learned_policy)(node_store(request->node), name);
    cleanup(freep) char *text = NULL;
    struct selection selection = {0};
    size_t size;

    if (!hash && !applied && !request_select(request, name, &selection))
        return;
    if (!hash && selection.agent_count)
        hash = text_copy(((struct managed_agent *)selection.agents[0]->owner)->spec.policy_hash);
    if (!hash || store_load_policy(node_store(request->node), hash, &text, &size) < 0) {
        call_fail(request->call, EXIT_NO, "the daemon does not have the policy of '%s'", name);
        return;
    }
    cleanup(freep) char *encoded = base64_encode(text, size);
    json_object *summary = must(json_object_new_object());
    json_set_text(summary, "policy", encoded);
    json_set_text(summary, "home", spec ? spec->home : NULL);
    call_done(request->call, summary);
}
