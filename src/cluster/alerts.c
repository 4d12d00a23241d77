#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/snapshot.h"
#include "kube/api/fields.h"

static json_object *alert_item(const char *id, json_object *incident) {
    json_object *item = must(json_object_new_object());

    json_set_text(item, "id", id);
    json_set_text(item, "workspace", kube_metadata(incident, "namespace"));
    json_add_array(item, "agents");
    json_set_text(item, "trigger", body_text(incident, "trigger"));
    json_set_text(item, "pattern", body_text(incident, "pattern"));
    json_set_text(item, "time", body_text(incident, "time"));
    json_set_number(item, "count", 0);
    return item;
}

struct gathering {
    struct snapshot snapshot;
    json_object *alerts; /* by id */
    json_object *seen;   /* ID/AGENT */
};

static void gathering_release(struct gathering *gathering) {
    snapshot_release(&gathering->snapshot);
    json_object_put(gathering->alerts);
    json_object_put(gathering->seen);
}

static void add_agent(struct gathering *gathering, const char *incident_id, const char *name, bool is_witness) {
    const char *id = snapshot_alert_id(&gathering->snapshot, incident_id);
    json_object *alert = id && name ? json_object_object_get(gathering->alerts, id) : NULL;

    if (!alert)
        return;
    cleanup(freep) char *key = format("%s/%s", id, name);
    bool is_new = !json_flag(gathering->seen, key);
    if (is_new)
        json_append_text(json_list(alert, "agents"), name);
    json_set_flag(gathering->seen, key, true);
    json_set_number(alert, "count", json_number(alert, "count") + (is_new || is_witness));
}

static int oldest_first(const void *a, const void *b) {
    return strcmp(json_text(*(json_object *const *)a, "time") ?: "", json_text(*(json_object *const *)b, "time") ?: "");
}

void answer_alerts(struct task *task) {
    cleanup(gathering_release) struct gathering gathering = {.alerts = must(json_object_new_object()),
                                                             .seen = must(json_object_new_object())};
    const struct snapshot *snapshot = &gathering.snapshot;
    json_object_iter incident;

    if (!snapshot_load(task, task->kubectl->namespace, LIST_AGENTS | LIST_INCIDENTS, &gathering.snapshot))
        return;
    json_object_object_foreachC (snapshot->incidents, incident) {
        if (!snapshot_has_alert(snapshot, incident.key))
            continue;
        json_object *item = alert_item(incident.key, incident.val);
        call_item(task->call, item);
        json_object_object_add(gathering.alerts, incident.key, json_object_get(item));
    }
    json_object_object_foreachC (snapshot->incidents, incident)
        for_each_element (json_list(body_of(incident.val), "witnesses"), witness)
            add_agent(&gathering, incident.key, json_text(witness, "agent"), true);
    /* Nodes stop adding witnesses once an incident has enough. */
    for_each_element (snapshot->agents, agent)
        add_agent(&gathering, body_text(agent, "incident"), kube_metadata(agent, "name"), false);
    waiting_requests_add(task, task->call->items);
    json_object_array_sort(task->call->items, oldest_first);
}

static bool acknowledge(struct task *task, json_object *incident, void *) {
    const char *wanted = json_text(task->request, "id");
    char id[KUBE_INCIDENT_ID_SIZE];

    /* A later incident of the same pattern has the same name. */
    kube_incident_id(kube_metadata(incident, "uid"), id);
    if (!text_equal(id, wanted) || json_part(body_of(incident), "acknowledged"))
        return call_fail(task->call, EXIT_NO, NO_SUCH_ALERT, wanted);
    field_set_time(task_sign(task, body_of(incident), "acknowledged"), "time", clock_wall());
    return true;
}

void answer_ack(struct task *task) {
    cleanup(snapshot_release) struct snapshot snapshot = {0};
    const char *id = json_text(task->request, "id") ?: "";

    if (!snapshot_load(task, task->kubectl->namespace, LIST_INCIDENTS, &snapshot))
        return;
    json_object *incident = snapshot_incident(&snapshot, id);
    if (!snapshot_has_alert(&snapshot, id))
        call_fail(task->call, EXIT_NO, NO_SUCH_ALERT, id);
    else if (task_update(task, KUBE_INCIDENTS, kube_metadata(incident, "namespace"), kube_metadata(incident, "name"),
                         acknowledge, NULL))
        call_say(task->call, IS_ACKNOWLEDGED, id);
}
