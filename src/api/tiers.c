/* What a person can do to tiers and alerts. */

#include <utlist.h>

#include "api/requests.h"
#include "broker/approvals.h"
#include "broker/credentials.h"
#include "kube/node/cluster.h"
#include "node/entries.h"
#include "node/learning.h"
#include "tiers/agents.h"
#include "tiers/holds.h"
#include "tiers/incidents.h"
#include "tiers/promotions.h"

struct change {
    struct selection selection;
    const char *workspace; /* of all that is selected */
    enum tier to;          /* TIER_NONE for the default */
    struct cause cause;
};

static bool read_change(const struct request *request, struct change *change) {
    change->cause = (struct cause){.by = request->person};
    return request_tier(request, "to", TIER_NONE, &change->to) && request_reason(request, &change->cause.reason);
}

static bool select_name(const struct request *request, struct change *change) {
    struct selection *selection = &change->selection;

    if (!request_select(request, json_text(request->body, "name"), selection))
        return false;
    change->workspace = selection->agent_count ? selection->agents[0]->workspace : selection->hold->workspace;
    return true;
}

static struct incident *incident_named(const struct request *request, const char *text) {
    struct incident *incident;

    DL_FOREACH (node_tiers(request->node)->incidents, incident)
        if (text_equal(incident_id(incident), text) || text_equal(incident->own_id, text))
            return incident;
    return NULL;
}

static bool refuse_shared(const struct request *request, const char *what, const char *command) {
    return call_fail(request->call, EXIT_NO, "that %s is the cluster's: use `kubectl agentmon %s`", what, command);
}

static bool select_incident(const struct request *request, const char *id, struct change *change) {
    const struct tiers *tiers = node_tiers(request->node);
    struct incident *incident = incident_named(request, id);
    struct agent *agent;

    change->selection = (struct selection){0};
    change->cause.incident = incident;
    if (!incident || incident->references == 0)
        return call_fail(request->call, EXIT_NO, NO_SUCH_INCIDENT, id);
    change->workspace = incident->workspace;
    DL_FOREACH (tiers->agents, agent)
        if (incident_concerns(tiers, incident, agent))
            change->selection.agents[change->selection.agent_count++] = agent;
    return true;
}

static bool read_time_limit(const struct request *request, struct cause *cause) {
    uint64_t duration = 0;

    if (!check_time_limit(request->call, json_text(request->body, "for"), &duration))
        return false;
    cause->until = duration ? clock_boot() + duration : 0;
    return true;
}

static bool policy_permits(const struct request *request, const struct agent *agent, enum tier tier) {
    const struct managed_agent *managed = agent->owner;
    cleanup(policy_source_release) struct policy_source source = {0};
    struct problem problem;

    return (policy_source_load(node_store(request->node), managed->spec.policy_hash, &source, &problem) == 0 &&
            policy_allows_tier(source.policy, tier, &problem) == 0 &&
            credentials_allow_tier(request->api->broker, source.policy, NULL, agent->workspace, tier, &problem) == 0) ||
           call_fail(request->call, EXIT_NO, "%s stays at %s: %s", agent->name, tier_name(agent->tier), problem.text);
}

static bool can_promote(const struct request *request, const struct change *change) {
    const struct selection *selection = &change->selection;

    if (change->cause.incident && change->cause.incident->is_shared)
        return refuse_shared(request, "incident", "promote");
    if (selection->hold && !selection->agent_count && cluster_has_hold(request->api->kubernetes, selection->hold))
        return refuse_shared(request, "hold", "promote");
    if (!request_spares_pods(request, selection->agents, selection->agent_count, "use `kubectl agentmon promote`") ||
        !request_is_unlocked(request, change->workspace, "be promoted"))
        return false;
    for (size_t i = 0; i < selection->agent_count; i++) {
        const struct agent *agent = selection->agents[i];

        if (change->to < agent->tier && !change->cause.incident)
            return call_fail(request->call, EXIT_USAGE, IS_ABOVE_TIER, agent->name, tier_name(agent->tier),
                             tier_name(change->to));
        if (change->to != TIER_NONE && change->to > agent->granted && !policy_permits(request, agent, change->to))
            return false;
    }
    return true;
}

static void say_hold(const struct request *request, const char *workspace, const char *workload) {
    const struct hold *hold = hold_find(node_tiers(request->node), workspace, workload);

    if (hold && hold->lent_until)
        call_say(request->call, IS_ON_HOLD ", and then fall back to %s", workspace, workload, tier_name(hold->lent_to),
                 tier_name(hold->tier));
    else if (hold)
        call_say(request->call, IS_ON_HOLD, workspace, workload, tier_name(hold->tier));
}

static void raise_hold(const struct request *request, struct hold *hold, const struct change *change) {
    enum tier from = hold->tier, to = promote_hold(hold, change->to, &change->cause);

    if (to != from || hold->tier == TIER_NONE)
        queue_hold(request->node, hold, from, to, &change->cause);
    if (hold->tier == TIER_NONE)
        call_say(request->call, "%s/%s is no longer on hold", hold->workspace, hold->workload);
    say_hold(request, hold->workspace, hold->workload);
}

static void raise_agent(const struct request *request, struct agent *agent, const struct change *change) {
    enum tier from = agent->tier;

    promote_agent(node_tiers(request->node), agent, change->to, &change->cause);
    bool is_lent = agent->loan.until && agent->loan.tier < agent->tier;
    call_say(request->call, "%s/%s is %s at %s%s%s", agent->workspace, agent->name,
             agent->tier > from ? "now" : "already", tier_name(agent->tier), is_lent ? ", and will fall back to " : "",
             is_lent ? tier_name(agent->loan.tier) : "");
}

void handle_promote(const struct request *request) {
    const char *incident = json_text(request->body, "incident");
    struct change change;

    if (!read_change(request, &change) || !read_time_limit(request, &change.cause) ||
        !(incident ? select_incident(request, incident, &change) : select_name(request, &change)) ||
        !can_promote(request, &change))
        return;
    const struct selection *selection = &change.selection;
    for (size_t i = 0; i < selection->agent_count; i++)
        raise_agent(request, selection->agents[i], &change);
    if (incident) {
        for (struct hold *hold = node_tiers(request->node)->holds; hold; hold = hold->hh.next)
            if (hold->incident == change.cause.incident)
                raise_hold(request, hold, &change);
    } else if (selection->agent_count) {
        say_hold(request, change.workspace, selection->agents[0]->workload);
    } else {
        raise_hold(request, selection->hold, &change);
    }
}

static enum tier demoted(enum tier tier, enum tier asked) {
    return asked != TIER_NONE ? tier_lower(tier, asked) : tier > TIER_PRACTICE ? tier - 1 : tier;
}

void handle_demote(const struct request *request) {
    struct tiers *tiers = node_tiers(request->node);
    struct change change;

    if (!read_change(request, &change) || !select_name(request, &change))
        return;
    change.cause.reason = change.cause.reason ?: DEFAULT_DEMOTION_REASON;
    for (size_t i = 0; i < change.selection.agent_count; i++) {
        struct agent *agent = change.selection.agents[i];
        enum tier from = agent_own_tier(agent), to = demoted(from, change.to);

        learning_stop(request->node, agent->owner, request->person, change.cause.reason);
        if (to < from)
            agent_lower(tiers, agent, to, &change.cause, clock_boot());
        call_say(request->call, "%s/%s is %s at %s%s", agent->workspace, agent->name, to < from ? "now" : "already",
                 tier_name(to), to > agent->tier ? ", once the lockdown is lifted" : "");
    }
    struct hold *hold = change.selection.hold;
    if (change.selection.agent_count == 0) {
        enum tier from = hold->tier, to = demoted(from, change.to);

        hold_tighten(tiers, hold->workspace, hold->workload, to, hold->granted, NULL);
        if (to < from)
            queue_hold(request->node, hold, from, to, &change.cause);
        say_hold(request, hold->workspace, hold->workload);
    }
    request_finish_tightening(request);
}

void handle_ack(const struct request *request) {
    const char *text = json_text(request->body, "id") ?: "";
    struct incident *incident = incident_named(request, text);

    if (approval_find(request->api->broker, text)) {
        call_fail(request->call, EXIT_NO, "a request waits for an answer: see `agentmon approvals %s`", text);
    } else if (!incident || incident->acknowledged) {
        call_fail(request->call, EXIT_NO, NO_SUCH_ALERT, text);
    } else if (incident->is_shared) {
        refuse_shared(request, "alert", "ack");
    } else {
        incident_acknowledge(incident);
        queue_ack(request->node, incident, request->person);
        call_say(request->call, IS_ACKNOWLEDGED, text);
    }
}
