#pragma once

/* What a report is about, and which lines of the record belong to that. */

#include "record/entry.h"

/* Zeroed, it is the whole record. What is set narrows it. */
struct scope {
    const char *agent; /* an agent or a workload, without its workspace */
    const char *workspace;
    const char *incident;
    json_object *tags;
    uint64_t since;

    /* Set by scope_resolve. */
    char *found_workspace;
    json_object *incident_ids; /* a set: a cluster renames an incident */
    json_object *members;      /* by name, the lines of the run that took part: `joined`, `from`, `until` and `run` */
};

void scope_release(struct scope *scope);

/* Finds an incident's agents, or an agent's workspace. Logs any problem, and returns an exit code. */
int scope_resolve(struct scope *scope, const char *directory);

/* False for a line that plainly does not belong, which saves parsing it. */
bool scope_may_hold(const struct scope *scope, struct line line);

/* For a line that names an agent. */
bool scope_holds(const struct scope *scope, const struct entry *entry);

/* Whether it takes in all agents of that workspace. NULL stands for all workspaces. */
bool scope_covers(const struct scope *scope, const char *workspace);
