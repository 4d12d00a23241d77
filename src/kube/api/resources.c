#include "kube/api/resources.h"

#include <openssl/sha.h>

#include "base/memory.h"
#include "base/url.h"

#define MAX_NAME 253
#define HASH_BYTES 10

static const struct {
    const char *version, *kind, *plural;
} resources[] = {
    [KUBE_POLICIES] = {KUBE_API_VERSION, "AgentPolicy", "agentpolicies"},
    [KUBE_AGENTS] = {KUBE_API_VERSION, "Agent", "agents"},
    [KUBE_HOLDS] = {KUBE_API_VERSION, "AgentHold", "agentholds"},
    [KUBE_INCIDENTS] = {KUBE_API_VERSION, "AgentIncident", "agentincidents"},
    [KUBE_APPROVALS] = {KUBE_API_VERSION, "AgentApproval", "agentapprovals"},
    [KUBE_REVOCATIONS] = {KUBE_API_VERSION, "AgentRevocation", "agentrevocations"},
    [KUBE_PODS] = {"v1", "Pod", "pods"},
    [KUBE_NAMESPACES] = {"v1", "Namespace", "namespaces"},
    [KUBE_SERVICES] = {"v1", "Service", "services"},
    [KUBE_CONFIG_MAPS] = {"v1", "ConfigMap", "configmaps"},
    [KUBE_EVENTS] = {"v1", "Event", "events"},
};

char *kube_escape(const char *prefix, const char *value) {
    cleanup(curl_freep) char *escaped = must(curl_easy_escape(NULL, value ?: "", 0));

    return format("%s%s", value ? prefix : "", escaped);
}

char *kube_path(enum kube_resource resource, const char *namespace, const char *name) {
    const char *version = resources[resource].version;
    cleanup(freep) char *scope = kube_escape("/namespaces/", namespace);
    cleanup(freep) char *object = kube_escape("/", name);

    return format("/%s/%s%s/%s%s", strchr(version, '/') ? "apis" : "api", version, scope, resources[resource].plural,
                  object);
}

json_object *kube_object_new(enum kube_resource resource, const char *namespace, const char *name) {
    json_object *object = must(json_object_new_object());

    json_set_text(object, "apiVersion", resources[resource].version);
    json_set_text(object, "kind", resources[resource].kind);
    json_object *metadata = json_add_object(object, "metadata");
    if (namespace)
        json_set_text(metadata, "namespace", namespace);
    if (name)
        json_set_text(metadata, "name", name);
    return object;
}

const char *kube_metadata(json_object *object, const char *key) {
    return json_text(json_part(object, "metadata"), key);
}

const char *kube_label(json_object *object, const char *key) {
    return json_text(json_part(json_part(object, "metadata"), "labels"), key);
}

/* The hash follows with no separator: after a dot, a hyphen would make the name invalid. */
char *kube_hold_name(const char *workload) {
    char *name = format("workload.%s", workload);
    unsigned char digest[SHA256_DIGEST_LENGTH];

    if (strlen(name) <= MAX_NAME)
        return name;
    must(SHA256((const unsigned char *)workload, strlen(workload), digest));
    text_put_hex(name + MAX_NAME - 2 * HASH_BYTES, digest, HASH_BYTES);
    return name;
}

void kube_incident_id(const char *uid, char ret[static KUBE_INCIDENT_ID_SIZE]) {
    size_t length = 0;

    for (; uid && *uid && length < KUBE_INCIDENT_ID_SIZE - 1; uid++)
        if (*uid != '-')
            ret[length++] = *uid;
    ret[length] = '\0';
}
