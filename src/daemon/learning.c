#include "daemon/learning.h"

#include "base/clock.h"
#include "daemon/kubernetes.h"
#include "daemon/notes.h"
#include "daemon/policy_source.h"
#include "daemon/request_lockdown.h"
#include "daemon/sync.h"
#include "kernel/slots.h"
#include "tiers/holds.h"

#define MAX_LEARNING DAY

bool request_learning_time(const struct request *request, const char *key, uint64_t *ret) {
    const char *text = json_text(request->body, key);

    *ret = 0;
    return !text || (duration_parse(text, ret) == 0 && *ret <= MAX_LEARNING) ||
           connection_fail(request->connection, EXIT_USAGE, "--%s takes a time such as 30m, up to 24h, not '%s'", key,
                           text);
}

/* Learning would reach the very thing that caused a hold, so there it is a loosening like a promotion. */
bool request_may_start_learning(const struct request *request, const char *workspace, const char *workload,
                                const char *reason) {
    if (!request_is_unlocked(request, workspace, "learn"))
        return false;
    return reason || !hold_find(&request->daemon->tiers, workspace, workload) ||
           connection_fail(request->connection, EXIT_USAGE,
                           "%s/%s is on hold, so --learn needs --reason: say why, for the record", workspace, workload);
}

uint64_t learning_left(const struct daemon *daemon, const struct resident *resident) {
    uint64_t until = slot_standing(daemon->kernel, resident->placement.slot)->learns_until, now = clock_boot();

    return until > now ? until - now : 0;
}

/* Gives the agent rules that also mark what is withheld. Answers with the error itself. */
static bool mark_withheld(const struct request *request, const struct resident *resident) {
    struct daemon *daemon = request->daemon;
    cleanup(policy_source_release) struct policy_source source = {0};
    struct placement placement = resident->placement;
    struct agent_settings settings;
    struct problem problem;

    placement.is_to_learn = true;
    if (policy_source_load(daemon->store, placement.policy_hash, &source, &problem) < 0 ||
        resident_prepare_policy(daemon, &placement, resident->agent->workspace, source.policy, &settings, &problem) < 0)
        return connection_fail(request->connection, EXIT_NO, "%s/%s cannot learn: %s", resident->agent->workspace,
                               resident->agent->name, problem.text);
    resident_switch_rules(daemon, resident, &settings);
    return true;
}

bool learning_start(const struct request *request, struct resident *resident, uint64_t duration, const char *reason) {
    struct daemon *daemon = request->daemon;
    const struct agent *agent = resident->agent;

    if (!mark_withheld(request, resident))
        return false;
    store_put_learned_policy(daemon->store, agent->workspace, agent->workload, resident->placement.policy_hash);
    note_learning(daemon, resident, duration, request->person, reason);
    daemon_sync(daemon);
    if (!sync_error(daemon))
        slot_set_learning(daemon->kernel, resident->placement.slot, clock_boot() + duration);
    return true;
}

void learning_stop(struct daemon *daemon, struct resident *resident, const char *by, const char *reason) {
    if (!slot_standing(daemon->kernel, resident->placement.slot)->learns_until)
        return;
    slot_set_learning(daemon->kernel, resident->placement.slot, 0);
    resident->has_cut_sockets = true;
    note_learning(daemon, resident, 0, by, reason);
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
            learning_stop(request->daemon, agent->owner, request->person, reason);
        else if (!learning_start(request, agent->owner, duration, reason))
            return;
        connection_say(request->connection, "%s/%s %s", agent->workspace, agent->name,
                       duration ? "is LEARNING: what its policy does not list passes, and is recorded"
                                : "is not learning");
    }
    if (selection.agent_count)
        connection_done(request->connection, NULL);
    else
        connection_fail(request->connection, EXIT_NO, "no agent of that workload is running; use `run --learn`");
}
