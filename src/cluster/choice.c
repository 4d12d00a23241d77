#include "cluster/choice.h"

#include "base/memory.h"

struct choice choice_of(const struct snapshot *snapshot, json_object *object, bool whole_workload) {
    struct choice choice = {
        .namespace = kube_metadata(object, "namespace"),
        .workload = body_text(object, "workload"),
        .pod = whole_workload ? NULL : kube_metadata(object, "name"),
        .agents = must(json_object_new_array()),
        .hold = snapshot_hold(snapshot, object),
    };

    for_each_element (snapshot->agents, agent)
        if (agent == object || (whole_workload && field_is(body_of(agent), "workload", choice.workload) &&
                                text_equal(kube_metadata(agent, "namespace"), choice.namespace)))
            json_object_array_add(choice.agents, json_object_get(agent));
    return choice;
}

void choice_release(struct choice *choice) {
    json_object_put(choice->agents);
}

struct search {
    const char *name;
    json_object *found;
    bool is_pod;
    const char *also_in;
};

/* As on a host, an agent's own name comes before a workload's. */
static void consider(struct search *search, json_object *object, bool is_agent) {
    const char *namespace = kube_metadata(object, "namespace");
    bool is_pod = is_agent && text_equal(kube_metadata(object, "name"), search->name);

    if (!is_pod && !field_is(body_of(object), "workload", search->name))
        return;
    if (search->found && !text_equal(kube_metadata(search->found, "namespace"), namespace)) {
        search->also_in = namespace;
    } else if (!search->is_pod) {
        search->found = object;
        search->is_pod = is_pod;
    }
}

bool choice_find(struct task *task, struct snapshot *ret_snapshot, struct choice *ret) {
    const char *name = json_text(task->request, "name") ?: "", *slash = strchr(name, '/');
    cleanup(freep) char *workspace = slash ? must(strndup(name, slash - name)) : NULL;
    cleanup(snapshot_release) struct snapshot snapshot = {0};
    struct search search = {.name = slash ? slash + 1 : name};

    if ((workspace && !task_check_namespace(task, workspace)) ||
        !snapshot_load(task, workspace ?: task->kubectl->namespace, LIST_ALL, &snapshot))
        return false;
    for_each_element (snapshot.agents, agent)
        consider(&search, agent, true);
    json_object_iter hold;
    json_object_object_foreachC (snapshot.holds, hold)
        if (body_text(hold.val, "tier"))
            consider(&search, hold.val, false);
    if (!check_found_once(task->call, name, kube_metadata(search.found, "namespace"), search.also_in))
        return false;
    *ret = choice_of(&snapshot, search.found, !search.is_pod);
    *ret_snapshot = take_value(snapshot, (struct snapshot){0});
    return true;
}
