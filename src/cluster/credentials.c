/* The chart lists its credentials in a ConfigMap. The last word on each is an AgentRevocation of its name. */

#include <errno.h>
#include <sys/param.h>

#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/snapshot.h"
#include "control/rows.h"
#include "kube/api/fields.h"

static json_object *get_at_home(struct task *task, enum kube_resource resource, const char *name) {
    cleanup(freep) char *path = kube_path(resource, task->kubectl->home, name), *error = NULL;
    json_object *object = NULL;

    /* A revocation is never of one namespace. */
    if (task->kubectl->namespace) {
        call_fail(task->call, EXIT_USAGE, "credentials are the whole cluster's: use --kube in place of -n");
        return NULL;
    }
    int r = kubectl_ask(task->kubectl, WORDS("get", "--raw", path), &object, &error);
    if (r == -ENOENT)
        call_fail(task->call, EXIT_NO,
                  "the namespace %s lists no credentials; if agentmon is in another, set " HOME_VARIABLE,
                  task->kubectl->home);
    else if (r < 0)
        call_fail(task->call, EXIT_NO, "%s", error);
    return object;
}

/* By name. NULL if the task has failed. */
static json_object *load_credentials(struct task *task) {
    scoped_json *map = get_at_home(task, KUBE_CONFIG_MAPS, KUBE_CREDENTIALS_NAME);
    const char *text = json_text(json_part(map, "data"), "credentials.json") ?: "";
    json_object *credentials = json_parse_object(text, strlen(text));

    if (map && !credentials)
        call_fail(task->call, EXIT_NO,
                  "the ConfigMap " KUBE_CREDENTIALS_NAME " has no JSON object as credentials.json");
    return credentials;
}

/* Only the nodes know whether they can read it, so none is called usable. */
static json_object *credential_item(const char *name, json_object *credential, json_object *revocation) {
    return credential_row(&(struct listed_credential){
        .name = name,
        .upstream = json_text(credential, "upstream"),
        .workspaces = json_object_get(json_list(credential, "workspaces")),
        .expires = field_time(credential, "expires"),
        .is_revoked = revocation,
        .revoked_at = json_text(revocation, "time"),
        .by = json_text(revocation, "by"),
        .reason = json_text(revocation, "reason"),
        .state = "configured",
    });
}

void answer_credentials(struct task *task) {
    scoped_json *credentials = load_credentials(task), *revoked = must(json_object_new_object());
    scoped_json *list = credentials ? get_at_home(task, KUBE_REVOCATIONS, NULL) : NULL;
    json_object *orders = json_list(list, "items");
    json_object_iter each;

    if (!orders)
        return;
    for_each_element (orders, order) {
        const char *name = kube_metadata(order, "name");

        if (!name || !json_flag(body_of(order), "revoked"))
            continue;
        json_object_object_add(revoked, name, json_object_get(body_of(order)));
        if (!json_object_object_get(credentials, name))
            json_object_object_add(credentials, name, NULL);
    }
    json_object_object_foreachC (credentials, each)
        call_item(task->call, credential_item(each.key, each.val, json_object_object_get(revoked, each.key)));
}

/* Each order is later than the last, whatever this machine's clock says. */
static bool put_order(struct task *task, json_object *object, void *context) {
    const bool *revokes = context;
    json_object *spec = body_of(object);

    if (!*revokes && !json_flag(spec, "revoked"))
        return call_fail(task->call, EXIT_NO, NO_SUCH_REVOCATION, kube_metadata(object, "name"));
    uint64_t now = clock_wall(), earliest = field_time(spec, "time") + MILLISECOND;

    field_set_time(spec, "time", MAX(now, earliest));
    json_set_flag(spec, "revoked", *revokes);
    json_set_text(spec, "by", task->person);
    json_set_text(spec, "reason", json_text(task->request, "reason"));
    return true;
}

void answer_revoke(struct task *task) {
    const char *name = json_text(task->request, "name") ?: "";
    scoped_json *credentials = load_credentials(task);

    if (credentials && !json_object_object_get(credentials, name))
        call_fail(task->call, EXIT_NO, NO_SUCH_CREDENTIAL, name);
    else if (credentials && task_update(task, KUBE_REVOCATIONS, task->kubectl->home, name, put_order, &(bool){true}))
        call_say(task->call,
                 "%s is revoked: each node cuts its open requests when it sees that; its upstream still accepts it",
                 name);
}

void answer_restore(struct task *task) {
    const char *name = json_text(task->request, "name") ?: "";
    scoped_json *credentials = load_credentials(task);

    if (credentials && task_update(task, KUBE_REVOCATIONS, task->kubectl->home, name, put_order, &(bool){false}))
        call_say(task->call, IS_RESTORED, name);
}
