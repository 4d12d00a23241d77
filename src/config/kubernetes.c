/* The keys under `kubernetes`. Their defaults are what a pod is given. */

#include "base/memory.h"
#include "config/reading.h"
#include "kube/api/resources.h"
#include "policy/host.h"

#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"

static bool is_https(const char *url) {
    return text_after(url, "https://");
}

static char *server_of_this_pod(void) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");

    return host && port ? format(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port) : NULL;
}

int finish_kubernetes(struct reading *reading, const struct field *field, const struct value *value) {
    struct kube_settings *settings = &((struct config *)reading->context)->kubernetes;

    if (!settings->enabled)
        return 0;
    settings->cluster_domain = settings->cluster_domain ?: text_copy(DEFAULT_CLUSTER_DOMAIN);
    settings->server = settings->server ?: server_of_this_pod();
    settings->token_file = settings->token_file ?: text_copy(ACCOUNT "token");
    settings->ca_file = settings->ca_file ?: text_copy(ACCOUNT "ca.crt");
    settings->node = settings->node ?: text_copy(getenv("NODE_NAME"));
    settings->namespace = settings->namespace ?: text_copy(getenv("POD_NAMESPACE") ?: KUBE_DEFAULT_NAMESPACE);
    if (!settings->server)
        return problem_at(reading->problem, value->at, "%s needs a server, since this is not a pod", field->key);
    /* No node has an empty name, but every pod that waits to be scheduled does. */
    if (!settings->node || !*settings->node)
        return problem_at(reading->problem, value->at, "%s needs a node, or NODE_NAME in the environment", field->key);
    return 0;
}

// clang-format off
const struct field kubernetes_fields[] = {
    {.key = "enabled", IN(kubernetes.enabled), FLAG(true)},
    {.key = "clusterDomain", IN(kubernetes.cluster_domain), .read = read_domain,
     .wanted = "a domain such as cluster.local"},
    {.key = "resolvers", LIST_IN(kubernetes.resolvers, kubernetes.resolver_count), .read = read_ip_address},
    {.key = "server", IN(kubernetes.server), .accepts = is_https, .wanted = "https://HOST:PORT"},
    {.key = "tokenFile", IN(kubernetes.token_file), .read = read_path},
    {.key = "caFile", IN(kubernetes.ca_file), .read = read_path},
    {.key = "node", IN(kubernetes.node), .accepts = name_is_valid, .wanted = "a name"},
    {.key = "namespace", IN(kubernetes.namespace), .accepts = name_is_valid, .wanted = "a name"},
    {0},
};
// clang-format on
