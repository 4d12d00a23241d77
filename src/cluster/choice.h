#pragma once

#include "cluster/snapshot.h"

/* What a name stands for: one pod, or a workload with any number of them. It borrows from a snapshot. */
struct choice {
    const char *namespace, *workload;
    const char *pod;     /* NULL for the whole workload */
    json_object *agents; /* an array of its own */
    json_object *hold;   /* or NULL */
};

/* Loads what the request's `name` may refer to, and finds it there. */
bool choice_find(struct task *task, struct snapshot *ret_snapshot, struct choice *ret);

/* That of one Agent, or with `whole_workload` of its siblings too. In that case `object` may also be a hold. */
struct choice choice_of(const struct snapshot *snapshot, json_object *object, bool whole_workload);
void choice_release(struct choice *choice);
