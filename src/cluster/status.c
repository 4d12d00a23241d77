#include <errno.h>

#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/choice.h"
#include "cluster/daemons.h"
#include "kube/api/fields.h"

static void copy_field(json_object *item, json_object *source, const char *key) {
    json_object_object_add(item, key, json_object_get(json_object_object_get(source, key)));
}

static json_object *add_item(struct task *task, const char *kind, const char *name, json_object *object,
                             json_object *hold) {
    json_object *item = must(json_object_new_object());

    json_set_text(item, "kind", kind);
    json_set_text(item, "name", name);
    json_set_text(item, "workspace", kube_metadata(object, "namespace"));
    copy_field(item, body_of(object), "workload");
    copy_field(item, body_of(object), "tier");
    copy_field(item, body_of(object), "granted");
    json_set_text(item, "held", body_text(hold, "tier"));
    json_object_array_add(task->call->items, item);
    return item;
}

static void describe_promotion(json_object *item, json_object *agent, json_object *hold) {
    json_object *promotion = json_part(body_of(hold), "promotion");
    enum tier from = field_tier(promotion, "from");
    bool is_meant = !json_text(promotion, "agent") || field_is(promotion, "agent", kube_metadata(agent, "name"));
    uint64_t left = is_meant && body_tier(agent, "tier") > from ? promotion_left(hold) : 0;

    json_set_text(item, "fallsBackTo", left ? tier_name(from) : NULL);
    json_set_number(item, "promotedSeconds", (left + SECOND - 1) / SECOND);
}

static void list_agent(struct task *task, const struct snapshot *snapshot, json_object *agent) {
    /* What a node does not report is null. */
    static const char *const copied[] = {"policy",  "state",      "cgroup", "source", "gateway", "allowed",
                                         "refused", "unrecorded", "files",  "node",   "gated",   "problem"};
    json_object *hold = snapshot_hold(snapshot, agent);
    json_object *lockdown = snapshot_lockdown(snapshot, kube_metadata(agent, "namespace"));
    json_object *item = add_item(task, "agent", kube_metadata(agent, "name"), agent, hold);

    for (size_t i = 0; i < COUNT_OF(copied); i++)
        copy_field(item, body_of(agent), copied[i]);
    json_set_number(item, "learningSeconds", 0);
    json_set_flag(item, "lockedDown", lockdown);
    json_set_flag(item, "frozen", json_flag(lockdown, "freeze"));
    describe_promotion(item, agent, hold);
}

static void list_hold(struct task *task, json_object *hold) {
    if (body_text(hold, "tier"))
        add_item(task, "hold", body_text(hold, "workload"), hold, hold);
}

/* A workload that has an agent shows its hold there. */
static void list_all(struct task *task, const struct snapshot *snapshot) {
    scoped_json *shown = must(json_object_new_object());

    for_each_element (snapshot->agents, agent) {
        cleanup(freep) char *key = hold_key(agent);

        list_agent(task, snapshot, agent);
        json_set_flag(shown, key, true);
    }
    json_object_object_foreach (snapshot->holds, key, hold)
        if (!json_flag(shown, key))
            list_hold(task, hold);
}

static json_object *lockdown_items(const struct snapshot *snapshot) {
    json_object *items = must(json_object_new_array());

    json_object_object_foreach (snapshot->lockdowns, workspace, spec) {
        json_object *item = must(json_object_new_object());

        json_set_text(item, "workspace", workspace);
        json_set_flag(item, "frozen", json_flag(spec, "freeze"));
        json_set_text(item, "by", json_text(spec, "by") ?: "-");
        json_set_text(item, "reason", json_text(spec, "reason") ?: "-");
        json_set_text(item, "time", json_text(spec, "since") ?: "-");
        json_object_array_add(items, item);
    }
    return items;
}

/* Whoever may not see agentmon's pods gets no word on them. */
static bool describe_daemons(struct task *task, json_object *summary) {
    cleanup(freep) char *error = NULL;
    scoped_json *daemons = NULL;

    int r = daemons_list(task->kubectl, &daemons, &error);
    if (r < 0)
        return r == -EACCES || task_fail(task, EXIT_NO, "%s", error);

    size_t count = json_object_array_length(daemons);
    json_set_number(summary, "daemons", count);
    json_object *unready = json_add_array(summary, "unready");
    for_each_element (daemons, daemon)
        if (!json_flag(daemon, "ready"))
            json_object_array_add(unready, json_object_get(daemon));
    if (count == 0)
        return task_fail(task, EXIT_NO, NO_DAEMONS, task->kubectl->home);
    return json_object_array_length(unready) < count ||
           task_fail(task, EXIT_NO, "no daemon is ready; see `kubectl logs -n %s %s`", task->kubectl->home,
                     json_text(json_object_array_get_idx(unready, 0), "pod"));
}

void answer_status(struct task *task) {
    cleanup(snapshot_release) struct snapshot snapshot = {0};
    cleanup(choice_release) struct choice choice = {0};
    scoped_json *summary = must(json_object_new_object());
    bool is_named = json_text(task->request, "name");
    scoped_json *waiting = must(json_object_new_array());

    if (!(is_named ? choice_find(task, &snapshot, &choice)
                   : snapshot_load(task, task->kubectl->namespace, LIST_ALL, &snapshot)) ||
        !describe_daemons(task, summary) || !waiting_requests_add(task, waiting))
        return;
    if (!is_named)
        list_all(task, &snapshot);
    else if (json_object_array_length(choice.agents) == 0)
        list_hold(task, choice.hold);
    for_each_element (choice.agents, agent)
        list_agent(task, &snapshot, agent);

    json_set_text(summary, "cluster", task->kubectl->context ?: "this cluster");
    json_set_number(summary, "agents", json_object_array_length(snapshot.agents));
    json_set_number(summary, "alerts", snapshot_alert_count(&snapshot) + json_object_array_length(waiting));
    json_object_object_add(summary, "lockdowns", lockdown_items(&snapshot));
    task->call->done = take_ptr(summary);
}
