/* The keys under `kubernetes`. Their defaults are what a pod is given. */

#include "base/memory.h"
#include "base/text.h"
#include "config/reading.h"
#include "host/network.h"
#include "kube/api/resources.h"
#include "policy/domain.h"
#include "policy/host.h"

#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"

static struct kube_settings *settings_of(const struct reading *reading) {
    return &reading->config->kubernetes;
}

static int read_enabled(struct reading *reading, const struct field *field, const struct value *value) {
    return read_flag(reading, field, value, &settings_of(reading)->enabled);
}

static int read_domain(struct reading *reading, const struct field *field, const struct value *value) {
    char *domain = settings_of(reading)->cluster_domain = text_copy(value->text);

    return domain_normalize(domain) ? refuse_value(reading, field, value, "a domain such as cluster.local") : 0;
}

static int read_resolver(struct reading *reading, const struct field *field, const struct value *value) {
    struct kube_settings *settings = settings_of(reading);

    if (!address_parse(value->text, array_append(settings->resolvers, settings->resolver_count)))
        return refuse_value(reading, field, value, "IP addresses");
    return 0;
}

static int read_server(struct reading *reading, const struct field *field, const struct value *value) {
    settings_of(reading)->server = text_copy(value->text);
    return text_after(value->text, "https://") ? 0 : refuse_value(reading, field, value, "https://HOST:PORT");
}

static int read_token_file(struct reading *reading, const struct field *field, const struct value *value) {
    return read_path(reading, field, value, &settings_of(reading)->token_file);
}

static int read_ca_file(struct reading *reading, const struct field *field, const struct value *value) {
    return read_path(reading, field, value, &settings_of(reading)->ca_file);
}

static int read_name(struct reading *reading, const struct field *field, const struct value *value, char **ret) {
    *ret = text_copy(value->text);
    return name_is_valid(value->text) ? 0 : refuse_value(reading, field, value, "a name");
}

static int read_node(struct reading *reading, const struct field *field, const struct value *value) {
    return read_name(reading, field, value, &settings_of(reading)->node);
}

static int read_namespace(struct reading *reading, const struct field *field, const struct value *value) {
    return read_name(reading, field, value, &settings_of(reading)->namespace);
}

static char *server_of_this_pod(void) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");

    return host && port ? format(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port) : NULL;
}

int finish_kubernetes(struct reading *reading, const struct field *field, const struct value *value) {
    struct kube_settings *settings = settings_of(reading);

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

const struct field kubernetes_fields[] = {
    {.key = "enabled", .shape = FIELD_TEXT, .read = read_enabled},
    {.key = "clusterDomain", .shape = FIELD_TEXT, .read = read_domain},
    {.key = "resolvers", .shape = FIELD_LIST, .read = read_resolver},
    {.key = "server", .shape = FIELD_TEXT, .read = read_server},
    {.key = "tokenFile", .shape = FIELD_TEXT, .read = read_token_file},
    {.key = "caFile", .shape = FIELD_TEXT, .read = read_ca_file},
    {.key = "node", .shape = FIELD_TEXT, .read = read_node},
    {.key = "namespace", .shape = FIELD_TEXT, .read = read_namespace},
    {0},
};
