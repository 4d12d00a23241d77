/* Requests that let an agent learn. */

#include "node/learning.h"
#include "api/requests.h"
#include "node/switching.h"
#include "tiers/holds.h"

#define MAX_LEARNING DAY

bool request_learning_time(const struct request *request, const char *key, uint64_t *ret) {
    const char *text = json_text(request->body, key);

    *ret = 0;
    return !text || (duration_parse(text, ret) == 0 && *ret <= MAX_LEARNING) ||
           call_fail(request->call, EXIT_USAGE, "--%s takes a time such as 30m, up to 24h, not '%s'", key, text);
}

/* Learning would reach the very thing that caused a hold, so there it is a loosening like a promotion. */
bool request_may_start_learning(const struct request *request, const char *workspace, const char *workload,
                                const char *reason) {
    if (!request_is_unlocked(request, workspace, "learn"))
        return false;
    return reason || !hold_find(node_tiers(request->node), workspace, workload) ||
           call_fail(request->call, EXIT_USAGE, "%s/%s is on hold, so --learn needs --reason: say why, for the record",
                     workspace, workload);
}

bool request_start_learning(const struct request *request, struct managed_agent *managed, uint64_t duration,
                            const char *reason) {
    struct problem problem;

    return switch_to_learning(request->node, managed, duration,
                              &(struct cause){.by = request->person, .reason = reason}, &problem) >= 0 ||
           call_fail(request->call, EXIT_NO, "%s/%s cannot learn: %s", managed->agent->workspace, managed->agent->name,
                     problem.text);
}

void handle_learn(const struct request *request) {
    struct selection selection;
    const char *reason;
    uint64_t duration;

    if (!request_learning_time(request, "for", &duration) || !request_reason(request, &reason) ||
        !request_select(request, json_text(request->body, "name"), &selection) ||
        !request_spares_pods(request, selection.agents, selection.agent_count,
                             "change its AgentPolicy with `kubectl edit`"))
        return;
    if (duration && selection.agent_count &&
        !request_may_start_learning(request, selection.agents[0]->workspace, selection.agents[0]->workload, reason))
        return;
    for (size_t i = 0; i < selection.agent_count; i++) {
        struct agent *agent = selection.agents[i];

        if (!duration)
            learning_stop(request->node, agent->owner, request->person, reason);
        else if (!request_start_learning(request, agent->owner, duration, reason))
            return;
        call_say(request->call, "%s/%s %s", agent->workspace, agent->name,
                 duration ? "is LEARNING: what its policy does not list passes, and is recorded" : "is not learning");
    }
    if (!selection.agent_count)
        call_fail(request->call, EXIT_NO, "no agent of that workload is running; use `run --learn`");
}
