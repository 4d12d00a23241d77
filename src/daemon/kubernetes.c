#include "daemon/kubernetes.h"

#include "base/log.h"
#include "base/memory.h"
#include "daemon/cluster.h"
#include "daemon/network.h"
#include "daemon/pod_approvals.h"
#include "daemon/pods.h"
#include "daemon/shared_revocations.h"
#include "host/network.h"
#include "kube/watch.h"

static void on_resolver_changed(void *context, json_object *service) {
    struct daemon *daemon = context;
    struct kubernetes *kubernetes = daemon->kubernetes;
    json_object *addresses = json_field(json_field(service, "spec", json_type_object), "clusterIPs", json_type_array);
    struct endpoint address;

    kubernetes->resolver_count = 0;
    for (size_t i = 0; addresses && i < json_object_array_length(addresses); i++)
        if (address_parse(json_object_get_string(json_object_array_get_idx(addresses, i)) ?: "", &address))
            *array_append(kubernetes->resolvers, kubernetes->resolver_count) = address;
    kubernetes->has_resolvers = true;
    network_configure(daemon);
}

static void on_resolver_deleted(void *daemon, json_object *service) {
    (void)service;
    on_resolver_changed(daemon, NULL);
}

static void on_resolvers_listed(void *context) {
    struct daemon *daemon = context;

    if (daemon->kubernetes->resolver_count == 0 && !daemon->kubernetes->has_own_resolvers)
        log_line("there is no Service kube-system/kube-dns, so agents cannot ask the cluster's DNS; give its address "
                 "as kubernetes.resolvers");
    daemon->kubernetes->has_resolvers = true;
    network_configure(daemon);
}

int kubernetes_open(struct daemon *daemon) {
    const struct kube_settings *settings = &daemon->config->kubernetes;

    if (!settings->enabled)
        return 0;
    struct kubernetes *kubernetes = daemon->kubernetes = allocate(struct kubernetes);
    kubernetes->node = text_copy(settings->node);
    kubernetes->namespace = text_copy(settings->namespace);
    kubernetes->cluster_domain = text_copy(settings->cluster_domain);
    for (size_t i = 0; i < settings->resolver_count; i++)
        *array_append(kubernetes->resolvers, kubernetes->resolver_count) = settings->resolvers[i];
    kubernetes->has_resolvers = settings->resolver_count > 0;
    health_set(&daemon->health, "kubernetes", "the API server has not been asked yet");
    return kube_client_new(daemon->loop,
                           &(struct kube_access){.server = settings->server,
                                                 .token_file = settings->token_file,
                                                 .ca_file = settings->ca_file},
                           &kubernetes->client);
}

int kubernetes_start(struct daemon *daemon) {
    struct kubernetes *kubernetes = daemon->kubernetes;

    if (!kubernetes)
        return 0;
    if (!kubernetes->has_resolvers)
        kubernetes->resolver_watch = kube_watch_new(
            kubernetes->client,
            &(struct kube_selection){KUBE_SERVICES, .namespace = "kube-system", .fields = "metadata.name=kube-dns"},
            (struct kube_observer){on_resolver_changed, on_resolver_deleted, on_resolvers_listed, daemon});
    shared_revocations_tick(daemon);
    int r = pods_start(daemon);
    return r < 0 ? r : cluster_start(daemon);
}

static char *why_not_ready(const struct daemon *daemon) {
    const struct kubernetes *kubernetes = daemon->kubernetes;
    const char *problem = pods_problem(kubernetes->pods);

    if (problem)
        return format("this node's pods may have changed unseen: %s", problem);
    if (!kubernetes_knows_resolvers(kubernetes))
        return format("the cluster's DNS is not known: %s", kube_watch_problem(kubernetes->resolver_watch) ?: "");
    problem = shared_revocations_problem(daemon);
    if (problem)
        return format("a credential may have been revoked unseen: %s", problem);
    problem = cluster_holds_problem(daemon) ?: cluster_incidents_problem(daemon);
    return problem ? format("the cluster's holds and incidents may have changed unseen: %s", problem) : NULL;
}

void kubernetes_tick(struct daemon *daemon) {
    if (!daemon->kubernetes)
        return;
    shared_revocations_tick(daemon);
    pod_approvals_tend(daemon);
    pods_reconcile(daemon);

    cleanup(freep) char *fault = why_not_ready(daemon);
    health_set(&daemon->health, "kubernetes", fault);
}

void kubernetes_stop(struct daemon *daemon) {
    struct kubernetes *kubernetes = daemon->kubernetes;

    if (!kubernetes)
        return;
    cluster_stop(daemon);
    pod_approvals_stop(daemon);
    shared_revocations_stop(daemon);
    if (kubernetes->pods)
        pods_stop(daemon);
    if (kubernetes->resolver_watch)
        kube_watch_free(kubernetes->resolver_watch);
    kube_client_freep(&kubernetes->client);
    free(kubernetes->node);
    free(kubernetes->namespace);
    free(kubernetes->cluster_domain);
    free(kubernetes->resolvers);
    free(take_ptr(daemon->kubernetes));
}

bool request_spares_pods(const struct request *request, struct agent *const *agents, size_t count, const char *advice) {
    for (size_t i = 0; request->daemon->kubernetes && i < count; i++)
        if (resident_pod_uid(agents[i]->owner))
            return connection_fail(request->connection, EXIT_NO, "%s/%s is a pod: %s", agents[i]->workspace,
                                   agents[i]->name, advice);
    return true;
}
