#include "daemon/revocations.h"

#include <sys/param.h>

#include "base/text.h"
#include "daemon/credentials.h"
#include "daemon/recorder.h"
#include "daemon/shared_revocations.h"

struct revocations {
    struct revocation *items;
    size_t count;
    char *restoring; /* the name of one that goes once the store has lost it */
    bool changed;
};

int revocations_start(struct daemon *daemon) {
    struct revocations *all = daemon->revocations = allocate(struct revocations);

    return store_load_revocations(daemon->store, &all->items, &all->count);
}

static void forget(struct revocations *all, struct revocation *revocation) {
    free(revocation->name);
    free(revocation->by);
    free(revocation->reason);
    *revocation = all->items[--all->count];
}

void revocations_stop(struct daemon *daemon) {
    cleanup(freep) struct revocations *all = take_ptr(daemon->revocations);

    if (!all)
        return;
    while (all->count)
        forget(all, &all->items[all->count - 1]);
    free(all->items);
    free(all->restoring);
}

static struct revocation *find(const struct revocations *all, const char *name) {
    for (size_t i = 0; i < all->count; i++)
        if (text_equal(all->items[i].name, name))
            return &all->items[i];
    return NULL;
}

const struct revocation *revocation_of(const struct daemon *daemon, const char *name) {
    return find(daemon->revocations, name);
}

void revocations_put_changes(struct daemon *daemon) {
    const struct revocations *all = daemon->revocations;

    if (!all || !all->changed)
        return;
    store_forget_revocations(daemon->store);
    for (size_t i = 0; i < all->count; i++)
        if (!text_equal(all->items[i].name, all->restoring ?: ""))
            store_put_revocation(daemon->store, &all->items[i]);
}

void revocations_mark_stored(struct daemon *daemon) {
    struct revocations *all = daemon->revocations;

    if (!all || !all->changed || (all->restoring && recorder_state(daemon->recorder).error))
        return;
    cleanup(freep) char *restored = take_ptr(all->restoring);
    if (restored)
        forget(all, find(all, restored));
    all->changed = false;
}

static void note_credential(struct daemon *daemon, const char *name, const char *event, const char *by,
                            const char *reason) {
    struct fields fields = {0};

    fields_text(&fields, "credential", name);
    fields_text(&fields, "event", event);
    fields_text(&fields, "by", by);
    fields_text(&fields, "reason", reason);
    recorder_note(daemon->recorder, "credential", 0, &fields);
    daemon->revocations->changed = true;
}

void revocations_add(struct daemon *daemon, const char *name, const char *by, const char *reason, uint64_t since) {
    struct revocations *all = daemon->revocations;

    if (text_equal(name, all->restoring ?: ""))
        free(take_ptr(all->restoring));
    if (find(all, name))
        forget(all, find(all, name));
    *array_append(all->items, all->count) =
        (struct revocation){text_copy(name), text_copy(by), text_copy(reason), since};
    all->changed = true;
}

void revocations_revoke(struct daemon *daemon, const char *name, const char *by, const char *reason, uint64_t since) {
    revocations_add(daemon, name, by, reason, since);
    note_credential(daemon, name, "revoke", by, reason);
}

void revocations_restore(struct daemon *daemon, const char *name, const char *by, const char *reason) {
    free(take_value(daemon->revocations->restoring, text_copy(name)));
    note_credential(daemon, name, "restore", by, reason);
}

void handle_revoke(const struct request *request) {
    struct revocations *all = request->daemon->revocations;
    const char *name = json_text(request->body, "name") ?: "", *reason;

    if (!request_reason(request, &reason))
        return;
    if (!find(all, name) && !credential_named(&request->daemon->config->gateway, name)) {
        connection_fail(request->connection, EXIT_NO, "no credential is named '%s'; see `agentmon credential list`",
                        name);
        return;
    }
    /* Or the cluster's last restoration, dated by a clock that is ahead, would lift this at the next tick. */
    uint64_t now = clock_wall(), earliest = shared_revocations_last_order(request->daemon, name) + MILLISECOND;

    revocations_revoke(request->daemon, name, request->person, reason, MAX(now, earliest));
    connection_say(request->connection,
                   "%s is revoked on this host, and its open requests are cut; its upstream still accepts it", name);
    request_finish_tightening(request);
}

void handle_restore(const struct request *request) {
    struct revocations *all = request->daemon->revocations;
    const char *name = json_text(request->body, "name") ?: "", *reason;

    if (!request_reason(request, &reason))
        return;
    if (!reason || !find(all, name)) {
        connection_fail(request->connection, reason ? EXIT_NO : EXIT_USAGE,
                        reason ? "no revoked credential is named '%s'" : "restoring '%s' needs --reason", name);
        return;
    }
    if (shared_revocations_may_hold(request->daemon, name)) {
        connection_fail(request->connection, EXIT_NO,
                        "the cluster may have revoked '%s': use `kubectl agentmon credential restore`", name);
        return;
    }
    revocations_restore(request->daemon, name, request->person, reason);
    connection_say(request->connection, "%s is no longer revoked", name);
    connection_done(request->connection, NULL);
}

static void set_time(json_object *item, const char *key, uint64_t wall) {
    char text[TIME_TEXT_SIZE];

    time_format(wall, text);
    json_set_text(item, key, wall ? text : NULL);
}

static json_object *credential_item(struct daemon *daemon, const struct credential_settings *credential) {
    const struct revocation *revocation = revocation_of(daemon, credential->name);
    const char *problem = credential->file ? credentials_file_problem(daemon, credential) : NULL;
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
    struct daemon *daemon = request->daemon;
    const struct gateway_settings *settings = &daemon->config->gateway;

    for (size_t i = 0; i < settings->credential_count; i++)
        connection_item(request->connection, credential_item(daemon, &settings->credentials[i]));
    for (size_t i = 0; i < daemon->revocations->count; i++) {
        struct credential_settings gone = {.name = daemon->revocations->items[i].name};

        if (!credential_named(settings, gone.name))
            connection_item(request->connection, credential_item(daemon, &gone));
    }
    connection_done(request->connection, NULL);
}
