#include "cluster/task.h"

#include <errno.h>

#include "kube/api/fields.h"

#define MAX_TRIES 10
#define MAX_PAUSE_MICROSECONDS 200000

bool task_check_namespace(struct task *task, const char *name) {
    const char *given = task->kubectl->namespace;

    if (!namespace_is_valid(name))
        return call_fail(task->call, EXIT_USAGE, "'%s' cannot be a namespace: " NAMESPACE_ADVICE, name);
    return !given || text_equal(name, given) ||
           call_fail(task->call, EXIT_USAGE, "the workspace %s is not the namespace %s of -n", name, given);
}

bool task_update(struct task *task, enum kube_resource resource, const char *namespace, const char *name, edit_fn *edit,
                 void *context) {
    cleanup(freep) char *path = kube_path(resource, namespace, name);
    cleanup(freep) char *collection = kube_path(resource, namespace, NULL);

    for (int tries = 1;; tries++) {
        cleanup(freep) char *error = NULL;
        scoped_json *object = NULL;

        int r = kubectl_ask(task->kubectl, WORDS("get", "--raw", path), &object, &error);
        bool is_new = r == -ENOENT;
        if (r < 0 && !is_new)
            return call_fail(task->call, EXIT_NO, "%s", error);
        if (is_new) {
            free(take_ptr(error));
            object = kube_object_new(resource, namespace, name);
            json_add_object(object, "spec");
        }
        if (!edit(task, object, context))
            return task->call->code == EXIT_DONE;
        /* The object still has the resourceVersion with which it was read. */
        r = kubectl_send(task->kubectl, is_new ? "create" : "replace", is_new ? collection : path, object, &error);
        if (r != -EEXIST || tries == MAX_TRIES)
            return r == 0 || call_fail(task->call, EXIT_NO, "%s", error);
        usleep(arc4random_uniform(MAX_PAUSE_MICROSECONDS));
    }
}

json_object *task_sign(const struct task *task, json_object *spec, const char *key) {
    json_object *part = json_add_object(spec, key);

    json_set_text(part, "by", task->person);
    return part;
}

/* The API drops the fields that are null. */
json_object *task_order(const struct task *task, json_object *spec, const char *key) {
    int64_t serial = json_number(json_part(spec, key), "serial");
    json_object *order = task_sign(task, spec, key);

    json_set_number(order, "serial", serial + 1);
    json_set_text(order, "reason", json_text(task->request, "reason"));
    return order;
}

void task_tighten(const struct task *task, json_object *spec, enum tier tier, const char *default_reason) {
    if (!field_is(spec, "tier", tier_name(tier)))
        field_set_time(spec, "since", clock_wall());
    json_set_text(spec, "tier", tier_name(tier));
    json_set_text(spec, "by", task->person);
    json_set_text(spec, "reason", json_text(task->request, "reason") ?: default_reason);
}
