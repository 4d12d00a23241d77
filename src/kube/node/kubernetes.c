#include "kube/node/kubernetes.h"

#include "base/log.h"
#include "host/network.h"
#include "kube/api/watch.h"
#include "kube/node/cluster.h"
#include "kube/node/pod_approvals.h"
#include "kube/node/pods.h"
#include "kube/node/shared_revocations.h"
#include "node/network.h"

static void on_resolver_changed(void *context, json_object *service) {
    struct kubernetes *kubernetes = context;
    struct endpoint address;

    kubernetes->dns.resolver_count = 0;
    for_each_element (json_list(json_part(service, "spec"), "clusterIPs"), text)
        if (address_parse(json_object_get_string(text) ?: "", &address))
            *array_append(kubernetes->dns.resolvers, kubernetes->dns.resolver_count) = address;
    kubernetes->dns.is_listed = true;
    network_configure(kubernetes->node);
}

static void on_resolver_deleted(void *kubernetes, json_object *) {
    on_resolver_changed(kubernetes, NULL);
}

static void on_resolvers_listed(void *context) {
    struct kubernetes *kubernetes = context;

    if (kubernetes->dns.resolver_count == 0 && !kubernetes->dns.is_own)
        log_line("there is no Service kube-system/kube-dns, so agents cannot ask the cluster's DNS; give its address "
                 "as kubernetes.resolvers");
    kubernetes->dns.is_listed = true;
    network_configure(kubernetes->node);
}

int kubernetes_open(struct node *node, struct broker *broker, struct alerting *alerting, struct kubernetes **ret) {
    const struct kube_settings *settings = &node_config(node)->kubernetes;

    if (!settings->enabled)
        return 0;
    struct kubernetes *kubernetes = *ret = allocate(struct kubernetes);

    *kubernetes = (struct kubernetes){.node = node, .broker = broker, .alerting = alerting};
    node_join_cluster(node, &kubernetes->dns);
    kubernetes->node_name = text_copy(settings->node);
    kubernetes->namespace = text_copy(settings->namespace);
    kubernetes->dns.domain = text_copy(settings->cluster_domain);
    for (size_t i = 0; i < settings->resolver_count; i++)
        *array_append(kubernetes->dns.resolvers, kubernetes->dns.resolver_count) = settings->resolvers[i];
    kubernetes->dns.is_listed = settings->resolver_count > 0;
    health_set(node_health(kubernetes->node), "kubernetes", "the API server has not been asked yet");
    return kube_client_new(node_loop(kubernetes->node),
                           &(struct kube_access){.server = settings->server,
                                                 .token_file = settings->token_file,
                                                 .ca_file = settings->ca_file},
                           &kubernetes->client);
}

static char *why_not_ready(struct kubernetes *kubernetes) {
    const char *problem = pods_problem(kubernetes->pods);

    if (problem)
        return format("this node's pods may have changed unseen: %s", problem);
    if (!cluster_dns_is_known(&kubernetes->dns))
        return format("the cluster's DNS is not known: %s", kube_watch_problem(kubernetes->resolver_watch) ?: "");
    problem = shared_revocations_problem(kubernetes);
    if (problem)
        return format("a credential may have been revoked unseen: %s", problem);
    problem = cluster_holds_problem(kubernetes) ?: cluster_incidents_problem(kubernetes);
    return problem ? format("the cluster's holds and incidents may have changed unseen: %s", problem) : NULL;
}

static void tick(void *context) {
    struct kubernetes *kubernetes = context;

    shared_revocations_tick(kubernetes);
    pod_approvals_tend(kubernetes);
    pods_reconcile(kubernetes);

    cleanup(freep) char *fault = why_not_ready(kubernetes);
    health_set(node_health(kubernetes->node), "kubernetes", fault);
}

int kubernetes_start(struct kubernetes *kubernetes) {
    if (!kubernetes)
        return 0;
    if (!kubernetes->dns.is_listed)
        kubernetes->resolver_watch = kube_watch_new(
            kubernetes->client,
            &(struct kube_selection){KUBE_SERVICES, .namespace = "kube-system", .fields = "metadata.name=kube-dns"},
            (struct kube_observer){on_resolver_changed, on_resolver_deleted, on_resolvers_listed, kubernetes});
    node_add_feature(kubernetes->node, (struct node_feature){.context = kubernetes, .tick = tick});
    shared_revocations_tick(kubernetes);
    int r = pods_start(kubernetes);
    return r < 0 ? r : cluster_start(kubernetes);
}

void kubernetes_free(struct kubernetes *kubernetes) {
    if (!kubernetes)
        return;
    cluster_stop(kubernetes);
    pod_approvals_stop(kubernetes);
    shared_revocations_stop(kubernetes);
    if (kubernetes->pods)
        pods_stop(kubernetes);
    kube_watch_free(kubernetes->resolver_watch);
    kube_client_freep(&kubernetes->client);
    free(kubernetes->node_name);
    free(kubernetes->namespace);
    free(kubernetes->dns.domain);
    free(kubernetes->dns.resolvers);
    free(kubernetes);
}
