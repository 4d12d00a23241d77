#pragma once

/* The feature that follows a cluster: its pods, policies, holds, incidents, approvals and revocations. */

#include "base/text.h"
#include "kube/api/pod.h"
#include "node/node.h"

struct alerting;
struct broker;

/* Shared by the files of this directory. */
struct kubernetes {
    struct node *node;
    struct broker *broker;
    struct alerting *alerting;
    struct kube_client *client;
    char *node_name;
    char *namespace; /* agentmon's own */
    struct cluster_dns dns;
    struct kube_watch *resolver_watch;
    struct pods *pods;
    struct cluster *cluster;
    struct pod_approvals *approvals;        /* NULL until an agent has had a route */
    struct shared_revocations *revocations; /* NULL until the config has had a credential */
};

/*
 * Call it before the agents are restored, which needs the cluster's domain. `ret` stays NULL on a plain host, and is
 * otherwise set also after a failure. A reload changes none of these settings.
 */
int kubernetes_open(struct node *node, struct broker *broker, struct alerting *alerting, struct kubernetes **ret);

/* Both do nothing with NULL. */
int kubernetes_start(struct kubernetes *kubernetes);
void kubernetes_free(struct kubernetes *kubernetes);
