#pragma once

/* A workload's hold. Whatever a node learns can tighten it; only a promotion that it has not seen before loosens it. */

#include "kube/sync/work_item.h"

#define MAX_ORPHANED_HOLDS 1024 /* those of deleted namespaces */

struct shared_hold {
    struct work_item work;
    char *workload; /* NULL until the object or a pod has shown it; the rest counts only then */
    enum tier tier, granted;
    char *by, *reason;
    int64_t promotion, demotion; /* the serials that have been dealt with */
    enum tier lent_to;           /* by a timed promotion */
    uint64_t lent_until;

    /* A drop on this node, until the API has shown a hold as low, in answer to a request that came after it. */
    uint64_t dropped_at;
    uint64_t read_after; /* since boot */
    char *named;         /* the incident that the API's hold was last seen to name */
};

#define for_each_pod(shared, agent)                                                                                    \
    for (struct agent * (agent) = NULL; ((agent) = next_pod(&(shared)->work, (shared)->workload, (agent)));)

extern const struct work_item_kind shared_hold_kind;

void *shared_hold_find(const struct correlator *correlator, const char *namespace, const char *workload);

/* Finds or makes it, and wakes it. */
struct shared_hold *shared_hold_of(struct correlator *correlator, const char *namespace, const char *workload);

/* Those of the work item's namespace. */
void shared_holds_wake(const struct work_item *work);

/* The same in `tiers`, or NULL. */
struct hold *shared_hold_local(const struct shared_hold *shared);

/* The tier that the API should show. */
enum tier shared_hold_in_force(const struct shared_hold *shared);

/* Ends a timed promotion too. `by` and `reason` may be NULL. */
void shared_hold_tighten(struct shared_hold *shared, enum tier tier, enum tier granted, const char *by,
                         const char *reason);

void shared_hold_drop(struct correlator *correlator, const struct agent *agent, enum tier to, const struct cause *cause,
                      uint64_t at);
bool shared_hold_admits(struct correlator *correlator, struct agent *agent);

/* The id of the incident that a hold names in the API, or NULL. */
const char *shared_hold_incident(const struct work_item *hold);

/* The pod after `agent`, or the first for NULL. A NULL `workload` stands for any. */
struct agent *next_pod(const struct work_item *work, const char *workload, const struct agent *agent);

/*
 * Whether to publish a hold or lockdown that the API lacks. Nodes that it concerns go first. If its namespace is gone,
 * it waits for a pod.
 */
bool may_publish(struct work_item *work, bool has_pods, bool has_news);
