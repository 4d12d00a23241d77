#pragma once

/* Keeps an Agent object for each pod that is an agent, and tells of its problems in Events. */

#include "kube/node/cache.h"
#include "kube/node/kubernetes.h"
#include "node/agents.h"

struct pod_reports {
    struct kubernetes *kubernetes;
    struct pod_report *by_uid;
    uint64_t counters_due;
};

/* `managed` is NULL for a pod that could not be made an agent, and `problem` if all is well. */
void pod_reports_put(struct pod_reports *reports, const struct pod *pod, const struct managed_agent *managed,
                     const char *problem);

/* For a pod that lives on, and is no agent any more. */
void pod_reports_withdraw(struct pod_reports *reports, const struct pod *pod);

/* Writes what is due. An Agent is owned by its pod, so the cluster deletes it with that. */
void pod_reports_send(struct pod_reports *reports, const struct cache *cache);

void pod_reports_release(struct pod_reports *reports);
