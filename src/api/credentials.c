/* Requests that show, revoke and restore credentials. */

#include <sys/param.h>

#include "api/requests.h"
#include "broker/credentials.h"
#include "broker/revocations.h"
#include "control/rows.h"
#include "kube/node/shared_revocations.h"

void handle_revoke(const struct request *request) {
    const char *name = json_text(request->body, "name") ?: "", *reason;

    if (!request_reason(request, &reason))
        return;
    if (!revocation_of(request->api->broker, name) && !credential_named(&node_config(request->node)->gateway, name)) {
        call_fail(request->call, EXIT_NO, NO_SUCH_CREDENTIAL, name);
        return;
    }
    /* Or the cluster's last restoration, dated by a clock that is ahead, would lift this at the next tick. */
    uint64_t now = clock_wall(), earliest = shared_revocations_last_order(request->api->kubernetes, name) + MILLISECOND;

    revocations_revoke(request->api->broker, name, request->person, reason, MAX(now, earliest));
    call_say(request->call, "%s is revoked on this host, and its open requests are cut; its upstream still accepts it",
             name);
    request_finish_tightening(request);
}

void handle_restore(const struct request *request) {
    const char *name = json_text(request->body, "name") ?: "", *reason;

    if (!request_reason(request, &reason))
        return;
    if (!reason) {
        call_fail(request->call, EXIT_USAGE, "restoring '%s' needs --reason", name);
    } else if (!revocation_of(request->api->broker, name)) {
        call_fail(request->call, EXIT_NO, NO_SUCH_REVOCATION, name);
    } else if (shared_revocations_may_hold(request->api->kubernetes, name)) {
        call_fail(request->call, EXIT_NO,
                  "the cluster may have revoked '%s': use `kubectl agentmon credential restore`", name);
    } else {
        revocations_restore(request->api->broker, name, request->person, reason);
        call_say(request->call, IS_RESTORED, name);
    }
}

static void list_credential(const struct request *request, const struct credential_settings *credential) {
    const struct revocation *revocation = revocation_of(request->api->broker, credential->name);
    const char *problem = credential->file ? credentials_file_problem(request->api->broker, credential) : NULL;
    char revoked_at[TIME_TEXT_SIZE];
    struct listed_credential listed = {
        .name = credential->name,
        .upstream = credential->upstream,
        .workspaces =
            credential->workspace_count ? json_new_texts(credential->workspaces, credential->workspace_count) : NULL,
        .expires = credential->expires,
        .is_revoked = revocation,
        .revoked_at = revocation && revocation->since ? revoked_at : NULL,
        .by = revocation ? revocation->by : NULL,
        .reason = revocation ? revocation->reason : problem,
        .state = problem ? "unreadable" : "usable",
    };

    time_format(revocation ? revocation->since : 0, revoked_at);
    call_item(request->call, credential_row(&listed));
}

/* A revocation outlasts the config's entry, so that putting the entry back undoes nothing. */
void handle_credentials(const struct request *request) {
    const struct gateway_settings *settings = &node_config(request->node)->gateway;

    for (size_t i = 0; i < settings->credential_count; i++)
        list_credential(request, &settings->credentials[i]);
    const struct revocation *revoked;
    for (size_t i = 0, count = revocations_list(request->api->broker, &revoked); i < count; i++) {
        struct credential_settings gone = {.name = revoked[i].name};

        if (!credential_named(settings, gone.name))
            list_credential(request, &gone);
    }
}
