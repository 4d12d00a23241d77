#include "api/dispatch.h"

#include "api/requests.h"
#include "host/process.h"
#include "node/commit.h"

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
    {"flush", NULL, READS}, /* the commit before every request is all that it asks for */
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

void requests_handle(void *context, struct connection *connection, json_object *body) {
    struct api *api = context;
    const char *command = json_text(body, "command") ?: "";
    struct call *call = connection_call(connection);
    const struct ucred *peer = connection_peer(connection);

    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (!text_equal(command, handlers[i].command))
            continue;
        cleanup(freep) char *person = handlers[i].effect == READS ? NULL : process_person(peer->pid, peer->uid);

        /* So that no request acts on a tier that a hook has already taken. */
        const char *error = node_commit(api->node);
        if (handlers[i].effect == LOOSENS && error) {
            call_fail(call, EXIT_NO, "refused, because it could not be recorded: %s", error);
            return;
        }
        if (handlers[i].handle)
            handlers[i].handle(&(struct request){api, api->node, connection, call, body, person});
        /* The answer leaves only after this returns, so what it reports is in force and on disk. */
        if (handlers[i].effect == LOOSENS && (error = node_commit(api->node)))
            call_fail(call, EXIT_NO, "not done until it can be recorded: %s", error);
        return;
    }
    call_fail(call, EXIT_USAGE, "the daemon knows no request '%.64s'", command);
}
