/* A lockdown is the hold named `lockdown` in its namespace. That of all is in agentmon's own, and has a scope. */

#include "cluster/answers.h"
#include "cluster/daemons.h"
#include "cluster/snapshot.h"

static bool is_of_all(const struct task *task) {
    return json_flag(task->request, "all");
}

static bool read_namespace(struct task *task, const char **ret) {
    const char *name = json_text(task->request, "workspace") ?: task->kubectl->namespace;

    *ret = name ?: task->kubectl->home;
    return check_lockdown_scope(task->call, task->request, name) && (!name || task_check_namespace(task, name));
}

/* Anywhere else, a lockdown of all would be accepted and then ignored. Not being able to tell must not hinder it. */
static bool home_has_daemons(struct task *task) {
    cleanup(freep) char *error = NULL;
    scoped_json *daemons = NULL;

    return daemons_list(task->kubectl, &daemons, &error) < 0 || json_object_array_length(daemons) > 0 ||
           call_fail(task->call, EXIT_NO, NO_DAEMONS, task->kubectl->home);
}

/* A second lockdown can add a freeze or widen the first, but takes nothing from it. */
static bool impose(struct task *task, json_object *hold, void *context) {
    json_object *spec = body_of(hold);

    task_tighten(task, spec, TIER_PRACTICE, DEFAULT_LOCKDOWN_REASON);
    if (json_flag(task->request, "freeze"))
        json_set_flag(spec, "freeze", true);
    if (is_of_all(task))
        json_set_text(spec, "scope", "cluster");
    *(bool *)context = json_flag(spec, "freeze");
    return true;
}

void answer_lockdown(struct task *task) {
    const char *namespace;
    bool is_frozen = false;

    if (read_namespace(task, &namespace) && (!is_of_all(task) || home_has_daemons(task)) &&
        task_update(task, KUBE_HOLDS, namespace, KUBE_LOCKDOWN_NAME, impose, &is_frozen))
        call_say(task->call, "%s is under lockdown: its agents go to practice%s, and new ones start there",
                 is_of_all(task) ? "every workspace" : namespace, is_frozen ? " and are frozen" : "");
}

static bool lift(struct task *task, json_object *hold, void *) {
    const char *namespace = kube_metadata(hold, "namespace");
    bool covers_all = body_text(hold, "scope") && text_equal(namespace, task->kubectl->home);
    json_object *spec = body_of(hold);

    if (!json_text(spec, "tier") || covers_all != is_of_all(task))
        return call_fail(task->call, EXIT_NO, NO_SUCH_LOCKDOWN, is_of_all(task) ? "--all" : namespace);
    json_object_object_del(spec, "tier");
    json_object_object_del(spec, "freeze");
    json_object_object_del(spec, "scope");
    task_order(task, spec, "promotion");
    return true;
}

void answer_lift(struct task *task) {
    const char *namespace;

    if (read_namespace(task, &namespace) && check_lift_reason(task->call, json_text(task->request, "reason")) &&
        task_update(task, KUBE_HOLDS, namespace, KUBE_LOCKDOWN_NAME, lift, NULL))
        call_say(task->call, "the lockdown of %s is lifted; drops, holds and other lockdowns stay",
                 is_of_all(task) ? "every workspace" : namespace);
}
