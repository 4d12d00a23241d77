/* Requests that show, revoke and restore credentials. */

#include <sys/param.h>

#include "api/requests.h"
#include "broker/credentials.h"
#include "broker/revocations.h"
#include "kube/node/shared_revocations.h"
#include "node/node.h"

void handle_revoke(const struct request *request) {
    const char *name = json_text(request->body, "name") ?: "", *reason;

    if (!request_reason(request, &reason))
        return;
    if (!revocation_of(request->api->broker, name) && !credential_named(&node_config(request->node)->gateway, name)) {
        connection_fail(request->connection, EXIT_NO, "no credential is named '%s'; see `agentmon credential list`",
                        name);
        return;
    }
    /* Or the cluster's last restoration, dated by a clock that is ahead, would lift this at the next tick. */
    uint64_t now = clock_wall(), earliest = shared_revocations_last_order(request->api->kubernetes, name) + MILLISECOND;

    revocations_revoke(request->api->broker, name, request->person, reason, MAX(now, earliest));
    connection_say(request->connection,
                   "%s is revoked on this host, and its open requests are cut; its upstream still accepts it", name);
    request_finish_tightening(request);
}

void handle_restore(const struct request *request) {
    const char *name = json_text(request->body, "name") ?: "", *reason;

    if (!request_reason(request, &reason))
        return;
    if (!reason || !revocation_of(request->api->broker, name)) {
        connection_fail(request->connection, reason ? EXIT_NO : EXIT_USAGE,
                        reason ? "no revoked credential is named '%s'" : "restoring '%s' needs --reason", name);
        return;
    }
    if (shared_revocations_may_hold(request->api->kubernetes, name)) {
        connection_fail(request->connection, EXIT_NO,
                        "the cluster may have revoked '%s': use `kubectl agentmon credential restore`", name);
        return;
    }
    revocations_restore(request->api->broker, name, request->person, reason);
    connection_say(request->connection, "%s is no longer revoked", name);
    connection_done(request->connection, NULL);
}

static void set_time(json_object *item, const char *key, uint64_t wall) {
    char text[TIME_TEXT_SIZE];

    time_format(wall, text);
    json_set_text(item, key, wall ? text : NULL);
}

static json_object *credential_item(const struct request *request, const struct credential_settings *credential) {
    const struct revocation *revocation = revocation_of(request->api->broker, credential->name);
    const char *problem = credential->file ? credentials_file_problem(request->api->broker, credential) : NULL;
    bool expired = credential->expires && credential->expires <= clock_wall();
    json_object *item = must(json_object_new_object());
    json_object *workspaces = credential->workspace_count ? must(json_object_new_array()) : NULL;

    for (size_t i = 0; credential->workspaces && i < credential->workspace_count; i++)
        json_object_array_add(workspaces, must(json_object_new_string(credential->workspaces[i])));
    json_set_text(item, "name", credential->name);
    json_set_text(item, "state", revocation ? "revoked" : expired ? "expired" : problem ? "unreadable" : "usable");
    json_set_text(item, "upstream", credential->upstream);
    json_object_object_add(item, "workspaces", workspaces);
    set_time(item, "expires", credential->expires);
    set_time(item, "revoked", revocation ? revocation->since : 0);
    json_set_text(item, "by", revocation ? revocation->by : NULL);
    json_set_text(item, "reason", revocation ? revocation->reason : problem);
    return item;
}

/* A revocation outlasts the config's entry, so that putting the entry back undoes nothing. */
void handle_credentials(const struct request *request) {
    const struct gateway_settings *settings = &node_config(request->node)->gateway;

    for (size_t i = 0; i < settings->credential_count; i++)
        connection_item(request->connection, credential_item(request, &settings->credentials[i]));
    const struct revocation *revoked;
    for (size_t i = 0, count = revocations_list(request->api->broker, &revoked); i < count; i++) {
        struct credential_settings gone = {.name = revoked[i].name};

        if (!credential_named(settings, gone.name))
            connection_item(request->connection, credential_item(request, &gone));
    }
    connection_done(request->connection, NULL);
}
