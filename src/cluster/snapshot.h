#pragma once

/* The cluster's agents, holds and incidents at one moment. */

#include "cluster/task.h"

struct snapshot {
    json_object *agents;    /* an array of those that have not ended */
    json_object *incidents; /* the confirmed ones by id */
    json_object *holds;     /* those of workloads by NAMESPACE/WORKLOAD, lifted or not */
    json_object *lockdowns; /* the specs of those in force, by namespace or "*" */
};

enum listed {
    LIST_AGENTS = 1 << 0,
    LIST_HOLDS = 1 << 1,
    LIST_INCIDENTS = 1 << 2,
    LIST_ALL = LIST_AGENTS | LIST_HOLDS | LIST_INCIDENTS,
};

/* Without `namespace`, of the whole cluster. */
bool snapshot_load(struct task *task, const char *namespace, enum listed listed, struct snapshot *ret);
void snapshot_release(struct snapshot *snapshot);

/* NAMESPACE/WORKLOAD of an Agent or a hold. */
char *hold_key(json_object *object);

/* The hold of an agent's workload, or NULL. */
json_object *snapshot_hold(const struct snapshot *snapshot, json_object *agent);

/* The spec of the lockdown that covers the namespace, or NULL. */
json_object *snapshot_lockdown(const struct snapshot *snapshot, const char *namespace);

/* The incident with this id, or NULL. */
json_object *snapshot_incident(const struct snapshot *snapshot, const char *id);

/* The id under which an incident's alert is listed, given its own. Returns NULL for NULL. */
const char *snapshot_alert_id(const struct snapshot *snapshot, const char *id);

/* Whether it is an incident with an alert of its own, which nobody has acknowledged. */
bool snapshot_has_alert(const struct snapshot *snapshot, const char *id);
size_t snapshot_alert_count(const struct snapshot *snapshot);

/* An Agent's status, or the spec of any other object. */
json_object *body_of(json_object *object);
const char *body_text(json_object *object, const char *key);
enum tier body_tier(json_object *object, const char *key);

/* How long the hold's last promotion still lasts. 0 if it is over, or for good. */
uint64_t promotion_left(json_object *hold);
