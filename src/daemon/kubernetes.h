#pragma once

/* What the parts of the daemon that talk to the Kubernetes API share. `daemon->kubernetes` is NULL on a plain host. */

#include "base/text.h"
#include "daemon/requests.h"
#include "kube/pod.h"

struct kubernetes {
    struct kube_client *client;
    char *node;
    char *namespace; /* agentmon's own */
    char *cluster_domain;
    struct endpoint *resolvers;
    size_t resolver_count;
    struct kube_watch *resolver_watch;
    bool has_resolvers;     /* from the config, or the API */
    bool has_own_resolvers; /* the daemon's own resolv.conf names the cluster's */
    struct pods *pods;
    struct cluster *cluster;
    struct pod_approvals *approvals;        /* NULL until an agent has had a route */
    struct shared_revocations *revocations; /* NULL until the config has had a credential */
};

/* Before the agents are restored, which needs the cluster's domain. A reload changes none of these settings. */
int kubernetes_open(struct daemon *daemon);
int kubernetes_start(struct daemon *daemon);
void kubernetes_tick(struct daemon *daemon);
void kubernetes_stop(struct daemon *daemon);

/*
 * A pod's agent has the pod's name, its namespace as workspace, and as `granted` the lower of its label and its
 * policy's approval. It is `waiting` from when the API lists it until its first process runs.
 */
#define POD_SOURCE "pod:"

/* NULL unless it is a pod's. */
static inline const char *placement_pod_uid(const struct placement *placement) {
    return text_after(placement->source ?: "", POD_SOURCE);
}

static inline const char *resident_pod_uid(const struct resident *resident) {
    return placement_pod_uid(&resident->placement);
}

/* Only the API loosens a pod, since it names the person. Else this answers with `advice`, and gives false. */
bool request_spares_pods(const struct request *request, struct agent *const *agents, size_t count, const char *advice);

static inline bool kubernetes_knows_resolvers(const struct kubernetes *kubernetes) {
    return kubernetes->has_resolvers || kubernetes->has_own_resolvers;
}
