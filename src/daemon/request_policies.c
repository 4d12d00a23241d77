/* Requests that change or show the policy of running agents. */

#include "base/base64.h"
#include "base/memory.h"
#include "base/text.h"
#include "daemon/credentials.h"
#include "daemon/kubernetes.h"
#include "daemon/limits.h"
#include "daemon/notes.h"
#include "daemon/policy_source.h"
#include "daemon/sync.h"
#include "policy/compare.h"

#define LOOSENS_POLICY "this loosens the policy, so it needs --reason: %s"

struct switchover {
    struct policy_source source;
    const char *reason;
    bool is_dry_run, has_told_of_loosening;
    struct switching {
        struct resident *resident;
        struct agent_settings settings;
    } * agents;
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
        (policy_source_load(request->daemon->store, hash, &earlier, &why) >= 0 &&
         !policy_loosens(earlier.policy, switchover->source.policy, &why)))
        return true;
    cleanup(freep) char *detail = problem_format(json_text(request->body, "policyFile") ?: "policy", &why);
    if (!switchover->is_dry_run)
        return connection_fail(request->connection, EXIT_USAGE, LOOSENS_POLICY, detail);
    if (!take_value(switchover->has_told_of_loosening, true))
        connection_say(request->connection, LOOSENS_POLICY, detail);
    return true;
}

/* `policy suggest` names its result after the workload, whatever the policy under which that has learned is called. */
static bool is_concerned(const struct daemon *daemon, const struct resident *resident, const char *name) {
    if (!resident->agent || resident_pod_uid(resident))
        return false;
    if (text_equal(resident->policy_name ?: "", name))
        return true;
    cleanup(freep) char *suggested = policy_name_for(resident->agent->workspace, resident->agent->workload);
    if (!text_equal(suggested, name))
        return false;
    cleanup(freep) char *workload = format("%s/%s", resident->agent->workspace, resident->agent->workload);
    cleanup(freep) char *learned = store_learned_policy(daemon->store, workload);

    return learned && text_equal(learned, resident->placement.policy_hash);
}

/* Builds every agent's rules aside. If one fails, none has changed. */
static bool prepare(const struct request *request, struct switchover *switchover) {
    const struct policy *policy = switchover->source.policy;
    cleanup(freep) char *applied = store_applied_policy(request->daemon->store, policy->name);
    const char *checked = applied;
    struct problem problem;

    if (!may_replace(request, switchover, applied))
        return false;
    for_each_resident (request->daemon, resident) {
        const char *hash = resident->placement.policy_hash;

        if (!is_concerned(request->daemon, resident, policy->name))
            continue;
        if (placement_keeps_rules(&resident->placement)) {
            connection_say(request->connection, "%s/%s does not switch: " KEEPS_RULES, resident->agent->workspace,
                           resident->agent->name);
            continue;
        }
        if (!text_equal(checked ?: "", hash) && !may_replace(request, switchover, checked = hash))
            return false;
        struct switching *switching = array_append(switchover->agents, switchover->agent_count);
        struct placement placement = resident->placement;
        placement.policy_hash = switchover->source.hash;
        switching->resident = resident;
        if (policy_allows_tier(policy, resident->agent->granted, &problem) < 0 ||
            credentials_allow_tier(request->daemon, policy, resident->door.routing, resident->agent->workspace,
                                   resident->agent->granted, &problem) < 0 ||
            resident_prepare_policy(request->daemon, &placement, resident->agent->workspace, policy,
                                    &switching->settings, &problem) < 0)
            return request_reject_policy(request, &problem);
    }
    return true;
}

static const char *store_switchover(struct daemon *daemon, const struct switchover *switchover) {
    const struct policy_source *source = &switchover->source;
    struct store *store = daemon->store;

    policy_source_keep(daemon, source);
    store_put_applied_policy(store, source->policy->name, source->hash);
    for (size_t i = 0; i < switchover->agent_count; i++) {
        const struct resident *resident = switchover->agents[i].resident;
        struct placement placement = resident->placement;

        placement.policy_hash = source->hash;
        resident_publish_identity(daemon, resident, source->hash);
        store_put_agent(store, resident->agent, &placement);
    }
    const char *error = store_commit(store);
    for (size_t i = 0; error && i < switchover->agent_count; i++) {
        const struct resident *resident = switchover->agents[i].resident;

        resident_publish_identity(daemon, resident, resident->placement.policy_hash);
    }
    return error;
}

static void answer_dry_run(const struct request *request, const struct switchover *switchover) {
    for (size_t i = 0; i < switchover->agent_count; i++) {
        const struct agent *agent = switchover->agents[i].resident->agent;

        connection_say(request->connection, "%s/%s would switch", agent->workspace, agent->name);
    }
    connection_say(request->connection, "nothing has changed; `--policy %s` would name it%s",
                   switchover->source.policy->name, switchover->agent_count ? "" : ", and no agent would switch");
    connection_done(request->connection, NULL);
}

void handle_apply(const struct request *request) {
    cleanup(switchover_release) struct switchover switchover = {.is_dry_run =
                                                                    field_is(request->body, "command", "rehearse")};
    const struct policy_source *source = &switchover.source;
    struct daemon *daemon = request->daemon;

    /* For those that are prepared, and then not put in force. */
    sweep_rules_later(daemon);
    if (!request_reason(request, &switchover.reason) || !request_policy(request, &switchover.source) ||
        !prepare(request, &switchover))
        return;
    if (switchover.is_dry_run) {
        answer_dry_run(request, &switchover);
        return;
    }

    /* The record first: should the store then fail, its transaction leaves the earlier policy whole. */
    note_policy(daemon, source->policy->name, source->hash, switchover.agent_count, request->person, switchover.reason);
    daemon_sync(daemon);
    const char *error = sync_error(daemon) ?: store_switchover(daemon, &switchover);
    if (error) {
        connection_fail(request->connection, EXIT_NO, "nothing has changed, because it could not be stored: %s", error);
        note_policy(daemon, source->policy->name, source->hash, 0, "daemon",
                    "not applied after all: it could not be stored");
        return;
    }

    for (size_t i = 0; i < switchover.agent_count; i++) {
        struct resident *resident = switchover.agents[i].resident;

        free(take_value(resident->placement.policy_hash, must(strdup(source->hash))));
        resident_switch_rules(daemon, resident, &switchover.agents[i].settings);
        resident_take_policy(resident, source->policy);
        const char *problem = limits_apply(resident);
        connection_say(request->connection, "%s/%s is under it now%s%s", resident->agent->workspace,
                       resident->agent->name, problem ? ", but for " : "", problem ?: "");
    }
    connection_say(request->connection, "applied: `--policy %s` names it from now on", source->policy->name);
    connection_done(request->connection, NULL);
}

static const struct placement *placement_asked_for(const struct request *request) {
    for_each_resident (request->daemon, resident)
        if (resident->agent && resident->placement.serial == (uint64_t)json_number(request->body, "serial"))
            return &resident->placement;
    return NULL;
}

/* The request has the serial of an agent, the name of an applied policy, or that of a workload. */
void handle_policy(const struct request *request) {
    const char *applied = json_text(request->body, "applied"), *name = applied ?: json_text(request->body, "name") ?: "";
    const struct placement *placement = placement_asked_for(request);
    cleanup(freep) char *hash =
        placement ? text_copy(placement->policy_hash)
                  : (applied ? store_applied_policy : store_learned_policy)(request->daemon->store, name);
    cleanup(freep) char *text = NULL;
    struct selection selection = {0};
    size_t size;

    if (!hash && !applied && !request_select(request, name, &selection))
        return;
    if (!hash && selection.agent_count)
        hash = must(strdup(((struct resident *)selection.agents[0]->owner)->placement.policy_hash));
    if (!hash || store_load_policy(request->daemon->store, hash, &text, &size) < 0) {
        connection_fail(request->connection, EXIT_NO, "the daemon does not have the policy of '%s'", name);
        return;
    }
    cleanup(freep) char *encoded = base64_encode(text, size);
    json_object *summary = must(json_object_new_object());
    json_set_text(summary, "policy", encoded);
    json_set_text(summary, "home", placement ? placement->home : NULL);
    connection_done(request->connection, summary);
}
