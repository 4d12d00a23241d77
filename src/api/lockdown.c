#include "api/requests.h"
#include "node/loop.h"
#include "node/mode_watch.h"
#include "node/self_check.h"
#include "tiers/lockdowns.h"

static bool is_all(const char *workspace) {
    return text_equal(workspace, ALL_WORKSPACES);
}

static const char *in_words(const char *workspace) {
    return is_all(workspace) ? "every workspace" : workspace;
}

static const char *as_argument(const char *workspace) {
    return is_all(workspace) ? "--all" : workspace;
}

bool request_is_enforceable(const struct request *request) {
    mode_review(request->node);
    self_check_all(request->node);
    return !self_check_fault(request->node) ||
           call_fail(request->call, EXIT_NO, "this host %s, since %s; run `sudo agentmon doctor`",
                     node_mode_fault(request->node) ? "does not enforce" : "is not ready",
                     self_check_fault(request->node));
}

bool request_is_unlocked(const struct request *request, const char *workspace, const char *verb) {
    const struct lockdown *lockdown = lockdown_over(node_tiers(request->node), workspace);

    return !lockdown || call_fail(request->call, EXIT_NO, IS_LOCKED_DOWN, in_words(lockdown->workspace), verb,
                                  as_argument(lockdown->workspace));
}

static bool read_workspace(const struct request *request, const char **ret) {
    const char *name = json_text(request->body, "workspace");

    *ret = name ?: ALL_WORKSPACES;
    if (!check_lockdown_scope(request->call, request->body, name))
        return false;
    return !name || name_is_valid(name) ||
           call_fail(request->call, EXIT_USAGE, "'%s' cannot be a workspace: " NAME_ADVICE, name);
}

void handle_lockdown(const struct request *request) {
    struct cause cause = {.by = request->person};
    bool freeze = json_flag(request->body, "freeze");
    const char *workspace;

    if (!read_workspace(request, &workspace) || !request_reason(request, &cause.reason))
        return;
    cause.reason = cause.reason ?: DEFAULT_LOCKDOWN_REASON;
    /* A labelled agent may have started since the last look. */
    if (freeze)
        node_refresh(request->node);
    size_t count = lockdown_impose(node_tiers(request->node), workspace, freeze, &cause, clock_boot());
    call_say(request->call, "%s is under lockdown: %zu %s in practice%s, and new ones start there", in_words(workspace),
             count, count == 1 ? "agent is" : "agents are", freeze ? " and frozen" : "");
    request_finish_tightening(request);
}

void handle_lift(const struct request *request) {
    struct tiers *tiers = node_tiers(request->node);
    struct cause cause = {.by = request->person};
    const char *workspace;

    if (!read_workspace(request, &workspace) || !request_reason(request, &cause.reason) ||
        !check_lift_reason(request->call, cause.reason) || !request_is_enforceable(request))
        return;
    /* A hold that the kernel has applied meanwhile must count before the tiers come back. */
    node_refresh(request->node);
    struct lockdown *lockdown = lockdown_find(tiers, workspace);
    if (!lockdown && (pod_lockdown_find(tiers, workspace) || pod_lockdown_find(tiers, ALL_WORKSPACES))) {
        call_fail(request->call, EXIT_NO, "that lockdown is the cluster's: use `kubectl agentmon lockdown --lift`");
        return;
    }
    if (!lockdown) {
        if (request_is_unlocked(request, workspace, "be lifted alone"))
            call_fail(request->call, EXIT_NO, NO_SUCH_LOCKDOWN, as_argument(workspace));
        return;
    }
    size_t count = lockdown_lift(tiers, lockdown, &cause, clock_boot());
    call_say(request->call, "the lockdown of %s is lifted for %zu agent%s; drops and holds stay", in_words(workspace),
             count, count == 1 ? "" : "s");
    for (const struct lockdown *other = tiers->lockdowns; other; other = other->hh.next)
        if (is_all(workspace) || is_all(other->workspace))
            call_say(request->call, "%s is still under a lockdown of its own", in_words(other->workspace));
}
