#include "cluster/snapshot.h"

#include <errno.h>

#include "base/memory.h"
#include "kube/api/fields.h"

json_object *body_of(json_object *object) {
    return json_part(object, field_is(object, "kind", "Agent") ? "status" : "spec");
}

const char *body_text(json_object *object, const char *key) {
    return json_text(body_of(object), key);
}

enum tier body_tier(json_object *object, const char *key) {
    return field_tier(body_of(object), key);
}

uint64_t promotion_left(json_object *hold) {
    uint64_t now = clock_wall(), until = field_time(json_part(body_of(hold), "promotion"), "until");

    return until > now ? until - now : 0;
}

char *hold_key(json_object *object) {
    return format("%s/%s", kube_metadata(object, "namespace"), body_text(object, "workload"));
}

static void add_hold(struct snapshot *snapshot, json_object *hold, const char *home) {
    const char *namespace = kube_metadata(hold, "namespace"), *name = kube_metadata(hold, "name");
    const char *workload = body_text(hold, "workload");
    cleanup(freep) char *proper_name = workload ? kube_hold_name(workload) : NULL;

    if (text_equal(name, KUBE_LOCKDOWN_NAME) && body_text(hold, "tier")) {
        bool is_of_all = body_text(hold, "scope") && text_equal(namespace, home);

        json_object_object_add(snapshot->lockdowns, is_of_all ? "*" : namespace, json_object_get(body_of(hold)));
    } else if (workload && text_equal(name, proper_name)) {
        cleanup(freep) char *key = hold_key(hold);

        json_object_object_add(snapshot->holds, key, json_object_get(hold));
    }
}

static void add(struct snapshot *snapshot, json_object *object, const char *home) {
    char id[KUBE_INCIDENT_ID_SIZE];

    if (!kube_metadata(object, "namespace") || !kube_metadata(object, "name"))
        return;
    if (field_is(object, "kind", "AgentHold")) {
        add_hold(snapshot, object, home);
    } else if (field_is(object, "kind", "Agent")) {
        if (body_text(object, "workload") && !field_is(body_of(object), "state", "ended"))
            json_object_array_add(snapshot->agents, json_object_get(object));
    } else if (text_equal(kube_label(object, KUBE_LABEL_CONFIRMED) ?: "", "true")) {
        kube_incident_id(kube_metadata(object, "uid"), id);
        json_object_object_add(snapshot->incidents, id, json_object_get(object));
    }
}

/* A person who may read only their own namespace still gets that. */
static void add_lockdown_of_all(const struct kubectl *kubectl, struct snapshot *snapshot) {
    cleanup(freep) char *path = kube_path(KUBE_HOLDS, kubectl->home, KUBE_LOCKDOWN_NAME), *error = NULL;
    scoped_json *hold = NULL;

    if (kubectl_ask(kubectl, WORDS("get", "--raw", path), &hold, &error) == 0 && body_text(hold, "scope"))
        add(snapshot, hold, kubectl->home);
}

bool snapshot_load(struct task *task, const char *namespace, enum listed listed, struct snapshot *ret) {
    cleanup(freep) char *kinds = format("%s%s%s", listed & LIST_AGENTS ? ",agents." KUBE_GROUP : "",
                                        listed & LIST_HOLDS ? ",agentholds." KUBE_GROUP : "",
                                        listed & LIST_INCIDENTS ? ",agentincidents." KUBE_GROUP : "");
    cleanup(freep) char *scope = format("--%s%s", namespace ? "namespace=" : "all-namespaces", namespace ?: "");
    cleanup(freep) char *error = NULL;
    scoped_json *list = NULL;

    int r = kubectl_ask(task->kubectl, WORDS("get", kinds + 1, scope, "--output=json"), &list, &error);
    if (r < 0)
        return call_fail(task->call, EXIT_NO, "%s%s", error,
                         r == -EACCES && !namespace ? "; to look at one namespace, use -n" : "");

    *ret = (struct snapshot){must(json_object_new_array()), must(json_object_new_object()),
                             must(json_object_new_object()), must(json_object_new_object())};
    for_each_element (json_list(list, "items"), object)
        add(ret, object, task->kubectl->home);
    if (namespace && (listed & LIST_HOLDS))
        add_lockdown_of_all(task->kubectl, ret);
    return true;
}

void snapshot_release(struct snapshot *snapshot) {
    json_object_put(snapshot->agents);
    json_object_put(snapshot->incidents);
    json_object_put(snapshot->holds);
    json_object_put(snapshot->lockdowns);
}

json_object *snapshot_hold(const struct snapshot *snapshot, json_object *agent) {
    cleanup(freep) char *key = hold_key(agent);

    return json_object_object_get(snapshot->holds, key);
}

json_object *snapshot_lockdown(const struct snapshot *snapshot, const char *namespace) {
    json_object *own = json_object_object_get(snapshot->lockdowns, namespace);

    return json_flag(own, "freeze") ? own : json_object_object_get(snapshot->lockdowns, "*") ?: own;
}

json_object *snapshot_incident(const struct snapshot *snapshot, const char *id) {
    return id ? json_object_object_get(snapshot->incidents, id) : NULL;
}

const char *snapshot_alert_id(const struct snapshot *snapshot, const char *id) {
    const char *whole = body_text(snapshot_incident(snapshot, id), "partOf");

    return snapshot_incident(snapshot, whole) ? whole : id;
}

bool snapshot_has_alert(const struct snapshot *snapshot, const char *id) {
    json_object *spec = body_of(snapshot_incident(snapshot, id));

    return spec && !json_text(spec, "partOf") && !json_part(spec, "acknowledged");
}

size_t snapshot_alert_count(const struct snapshot *snapshot) {
    size_t count = 0;
    json_object_iter incident;

    json_object_object_foreachC (snapshot->incidents, incident)
        count += snapshot_has_alert(snapshot, incident.key);
    return count;
}
