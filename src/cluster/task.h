#pragma once

/* One request of the control protocol, answered from a cluster's API in place of a daemon. */

#include "cluster/kubectl.h"
#include "control/checks.h"
#include "kube/api/resources.h"
#include "tiers/tier.h"

struct task {
    const struct kubectl *kubectl;
    json_object *request;
    struct call *call;
    char *person; /* as the API names them; only for requests that change something */
};

/* Fails unless `name` is that of a namespace, and of the one given with -n if there was one. */
bool task_check_namespace(struct task *task, const char *name);

/* Changes an object, which is new if it has no UID. False leaves it unwritten; that is a failure only if it says so. */
typedef bool edit_fn(struct task *task, json_object *object, void *context);

/* Reads, edits and writes, anew a few times if somebody else writes in between. False if the task has failed. */
bool task_update(struct task *task, enum kube_resource resource, const char *namespace, const char *name, edit_fn *edit,
                 void *context);

/* A new part of a spec that names the person, such as `acknowledged`. It replaces the old one. */
json_object *task_sign(const struct task *task, json_object *spec, const char *key);

/* The same for a `promotion` or `demotion`, with the next serial and the request's reason. */
json_object *task_order(const struct task *task, json_object *spec, const char *key);

/* Sets a hold's tier, with who did so, when and why. A hold that has that tier already keeps its time. */
void task_tighten(const struct task *task, json_object *spec, enum tier tier, const char *default_reason);
