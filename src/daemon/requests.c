#include "daemon/requests.h"

#include <utlist.h>

#include "base/memory.h"
#include "base/text.h"
#include "control/checks.h"
#include "daemon/alerting.h"
#include "daemon/approvals.h"
#include "daemon/drills.h"
#include "daemon/learning.h"
#include "daemon/network.h"
#include "daemon/request_claims.h"
#include "daemon/request_lockdown.h"
#include "daemon/request_stage.h"
#include "daemon/revocations.h"
#include "daemon/sync.h"
#include "host/process.h"
#include "tiers/agents.h"
#include "tiers/holds.h"

static const struct {
    const char *command;
    void (*handle)(const struct request *request);
    enum {
        READS,
        TIGHTENS,
        LOOSENS /* or is, like a note, worthless unless it is recorded */
    } effect;
} handlers[] = {
    {"learn", handle_learn, LOOSENS},
    {"apply", handle_apply, LOOSENS},
    {"rehearse", handle_apply, READS},
    {"policy", handle_policy, READS},
    {"start", handle_start, LOOSENS},
    {"finish", handle_finish, READS},
    {"label", handle_label, LOOSENS},
    {"unlabel", handle_unlabel, LOOSENS},
    {"promote", handle_promote, LOOSENS},
    {"demote", handle_demote, TIGHTENS},
    {"ack", handle_ack, LOOSENS},
    {"names", handle_names, READS},
    {"status", handle_status, READS},
    {"alerts", handle_alerts, READS},
    {"watch", handle_watch, READS},
    {"flush", handle_flush, READS},
    {"lockdown", handle_lockdown, TIGHTENS},
    {"lift", handle_lift, LOOSENS},
    {"trial", handle_trial, READS},
    {"note", handle_note, LOOSENS},
    {"approvals", handle_approvals, READS},
    {"approve", handle_approve, LOOSENS},
    {"deny", handle_deny, TIGHTENS},
    {"credential list", handle_credentials, READS},
    {"credential revoke", handle_revoke, TIGHTENS},
    {"credential restore", handle_restore, LOOSENS},
    {"stage", handle_stage, LOOSENS},
    {"discard", handle_stage, TIGHTENS},
    {"drill", handle_drill, TIGHTENS},
};

void requests_handle(void *daemon, struct connection *connection, json_object *body) {
    const char *command = json_text(body, "command") ?: "";
    const struct ucred *peer = connection_peer(connection);

    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (!text_equal(command, handlers[i].command))
            continue;
        cleanup(freep) char *person = handlers[i].effect == READS ? NULL : process_person(peer->pid, peer->uid);

        /* So that no request acts on a tier that a hook has already taken. */
        daemon_sync(daemon);
        if (handlers[i].effect == LOOSENS && sync_error(daemon)) {
            connection_fail(connection, EXIT_NO, "refused, because it could not be recorded: %s", sync_error(daemon));
            return;
        }
        handlers[i].handle(&(struct request){daemon, connection, body, person});
        /* The answer leaves only after this returns, so what it reports is in force and on disk. */
        if (handlers[i].effect != LOOSENS)
            return;
        daemon_sync(daemon);
        if (sync_error(daemon))
            connection_fail(connection, EXIT_NO, "not done until it can be recorded: %s", sync_error(daemon));
        return;
    }
    connection_fail(connection, EXIT_USAGE, "the daemon knows no request '%.64s'", command);
}

void request_finish_tightening(const struct request *request) {
    daemon_sync(request->daemon);
    if (request->daemon->store_error)
        connection_fail(request->connection, EXIT_NO, "in force, but not stored yet, so a restart may undo it: %s",
                        request->daemon->store_error);
    else
        connection_done(request->connection, NULL);
}

bool request_check(const struct request *request, char *problem) {
    cleanup(freep) char *text = problem;

    return !text || connection_fail(request->connection, EXIT_USAGE, "%s", text);
}

bool request_tier(const struct request *request, const char *key, enum tier fallback, enum tier *ret) {
    const char *name = json_text(request->body, key);

    *ret = name ? tier_from_name(name) : fallback;
    return request_check(request, tier_problem(name));
}

bool request_reason(const struct request *request, const char **ret) {
    *ret = json_text(request->body, "reason");
    return request_check(request, reason_problem(*ret));
}

struct search {
    const char *workspace, *name; /* `workspace` may be NULL */
    const char *found_in, *also_in;
};

static void consider(struct search *search, const char *workspace, const char *name) {
    if (!text_equal(name, search->name) || (search->workspace && !text_equal(workspace, search->workspace)))
        return;
    if (!search->found_in)
        search->found_in = workspace;
    else if (!text_equal(search->found_in, workspace))
        search->also_in = workspace;
}

bool request_select(const struct request *request, const char *name, struct selection *ret) {
    const struct tiers *tiers = &request->daemon->tiers;
    const char *slash = name ? strchr(name, '/') : NULL;
    cleanup(freep) char *workspace = slash ? must(strndup(name, slash - name)) : NULL;
    struct search search = {.workspace = workspace, .name = slash ? slash + 1 : name ?: ""};
    struct agent *agent;

    *ret = (struct selection){0};
    DL_FOREACH (tiers->agents, agent) {
        consider(&search, agent->workspace, agent->name);
        consider(&search, agent->workspace, agent->workload);
    }
    for (const struct hold *hold = tiers->holds; hold; hold = hold->hh.next)
        if (hold->tier != TIER_NONE)
            consider(&search, hold->workspace, hold->workload);
    if (!search.found_in)
        return connection_fail(request->connection, EXIT_NO, "no agent or hold is named '%s'", name ?: "");
    if (search.also_in)
        return connection_fail(request->connection, EXIT_USAGE, "'%s' is ambiguous: say %s/%s or %s/%s", name,
                               search.found_in, name, search.also_in, name);

    if ((ret->agents[0] = agent_find(tiers, search.found_in, search.name))) {
        ret->agent_count = 1;
        return true;
    }
    DL_FOREACH (tiers->agents, agent)
        if (text_equal(agent->workload, search.name) && text_equal(agent->workspace, search.found_in))
            ret->agents[ret->agent_count++] = agent;
    ret->hold = hold_find(tiers, search.found_in, search.name);
    return true;
}
