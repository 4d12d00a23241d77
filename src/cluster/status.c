#include <errno.h>

#include "base/memory.h"
#include "cluster/answers.h"
#include "cluster/choice.h"
#include "cluster/daemons.h"
#include "control/rows.h"
#include "kube/api/fields.h"

static json_object *add_item(struct task *task, const char *kind, const char *name, json_object *object,
                             json_object *hold) {
    json_object *item = status_row(kind, name, kube_metadata(object, "namespace"), body_text(object, "workload"),
                                   body_text(object, "tier"), body_text(object, "granted"), body_text(hold, "tier"));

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
    static const char *const copied[] = {"policy",  "state",      "cgroup", "source", "gateway", "mode",   "allowed",
                                         "refused", "unrecorded", "files",  "node",   "gated",   "problem"};
    json_object *hold = snapshot_hold(snapshot, agent);
    json_object *lockdown = snapshot_lockdown(snapshot, kube_metadata(agent, "namespace"));
    json_object *item = add_item(task, "agent", kube_metadata(agent, "name"), agent, hold);

    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_object_object_add(item, copied[i], json_object_get(json_object_object_get(body_of(agent), copied[i])));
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

static void add_lockdowns(json_object *items, const struct snapshot *snapshot) {
    json_object_object_foreach (snapshot->lockdowns, workspace, spec)
        json_object_array_add(items, lockdown_row(workspace, json_flag(spec, "freeze"), json_text(spec, "by") ?: "-",
                                                  json_text(spec, "reason") ?: "-", json_text(spec, "since") ?: "-"));
}

/* Whoever may not see agentmon's pods gets no word on them. */
static bool describe_daemons(struct task *task, json_object *summary) {
    cleanup(freep) char *error = NULL;
    scoped_json *daemons = NULL;

    int r = daemons_list(task->kubectl, &daemons, &error);
    if (r < 0)
        return r == -EACCES || call_fail(task->call, EXIT_NO, "%s", error);

    size_t count = json_object_array_length(daemons);
    json_set_number(summary, "daemons", count);
    json_object *unready = json_add_array(summary, "unready");
    for_each_element (daemons, daemon)
        if (!json_flag(daemon, "ready"))
            json_object_array_add(unready, json_object_get(daemon));
    if (count == 0)
        return call_fail(task->call, EXIT_NO, NO_DAEMONS, task->kubectl->home);
    return json_object_array_length(unready) < count ||
           call_fail(task->call, EXIT_NO, "no daemon is ready; see `kubectl logs -n %s %s`", task->kubectl->home,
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
    add_lockdowns(json_add_array(summary, "lockdowns"), &snapshot);
    call_done(task->call, take_ptr(summary));
}
