/* Runs in the chart's uninstall hook, as a pod: Helm waits for a Job, but not for a DaemonSet. */

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/config.h"
#include "kube/client.h"
#include "kube/resources.h"
#include "manifest/kinds.h"

#define PAGE_SIZE "100"

struct api {
    struct config *config;
    sd_event *loop;
    struct kube_client *client;
    bool is_answered;
    json_object *body;
};

static void api_release(struct api *api) {
    kube_client_freep(&api->client);
    sd_event_unref(api->loop);
    config_freep(&api->config);
}

static int api_open(struct api *api) {
    static const char defaults[] = "kubernetes: {enabled: true, node: any}";

    if (config_parse(defaults, strlen(defaults), DEFAULT_CONFIG_FILE, &api->config, &(struct problem){0}) < 0)
        return log_error(-ENXIO, "this command runs in a pod, during `helm uninstall`");
    const struct kube_settings *own = &api->config->kubernetes;
    struct kube_access access = {.server = own->server, .token_file = own->token_file, .ca_file = own->ca_file};
    int r = sd_event_new(&api->loop);

    return r < 0 ? log_error(r, "cannot set up the event loop: %s", strerror(-r))
                 : kube_client_new(api->loop, &access, &api->client);
}

static void keep_answer(void *context, const struct kube_reply *reply) {
    struct api *api = context;

    api->is_answered = true;
    api->body = reply->problem ? log_error(NULL, "%s", reply->problem) : json_object_get(reply->body);
}

/* NULL, and logged, on failure. */
static json_object *fetch(struct api *api, const char *path) {
    api->is_answered = false;
    kube_get(api->client, path, keep_answer, api);
    while (!api->is_answered && sd_event_run(api->loop, UINT64_MAX) >= 0)
        continue;
    return take_ptr(api->body);
}

static json_object *inner(json_object *object, const char *key) {
    return json_field(object, key, json_type_object);
}

static size_t length_of(json_object *array) {
    return array ? json_object_array_length(array) : 0;
}

/* The daemons' DaemonSet has the same name, and is Ready too. */
static bool is_clearing(json_object *set) {
    const char *component = kube_label(inner(inner(set, "spec"), "template"), "app.kubernetes.io/component");

    return component && text_equal(component, "uninstall") &&
           json_number(inner(set, "status"), "observedGeneration") == json_number(inner(set, "metadata"), "generation");
}

static int await_nodes(struct api *api, const char *namespace) {
    cleanup(freep) char *scope = kube_escape("/namespaces/", namespace);
    cleanup(freep) char *path = format("/apis/apps/v1%s/daemonsets/agentmon", scope);

    for (int64_t shown = -1;; sleep(1)) {
        scoped_json *set = fetch(api, path);
        json_object *status = inner(set, "status");
        int64_t nodes = json_number(status, "desiredNumberScheduled"), clean = json_number(status, "numberReady");

        if (!set)
            return -EIO;
        if (!is_clearing(set) || json_number(status, "updatedNumberScheduled") < nodes)
            continue;
        if (take_value(shown, clean) != clean)
            printf("agentmon is out of the kernel on %" PRId64 " of %" PRId64 " nodes.\n", clean, nodes);
        fflush(stdout);
        if (clean >= nodes)
            return 0;
    }
}

static bool has_gate(json_object *object, const struct pod_kind *kind) {
    for (const char *const *key = kind->way; *key; key++)
        object = inner(object, *key);

    json_object *containers = json_field(inner(object, "spec"), "initContainers", json_type_array);
    for (size_t i = 0; i < length_of(containers); i++)
        if (text_equal(json_text(json_object_array_get_idx(containers, i), "name") ?: "", KUBE_GATE_CONTAINER))
            return true;
    return false;
}

static bool is_made_from_template(json_object *object) {
    json_object *owners = json_field(inner(object, "metadata"), "ownerReferences", json_type_array);

    for (size_t i = 0; i < length_of(owners); i++) {
        json_object *owner = json_object_array_get_idx(owners, i);

        if (pod_kind_find(json_text(owner, "apiVersion"), json_text(owner, "kind")))
            return true;
    }
    return false;
}

static void print_gated(json_object *object, const struct pod_kind *kind, size_t *printed) {
    if ((*printed)++ == 0)
        puts("These still carry a gate, so no new pod of theirs will start. Pass their manifests through\n"
             "`agentmon kube inject --remove`:");
    printf("  %s %s/%s\n", kind->name, kube_metadata(object, "namespace"), kube_metadata(object, "name"));
}

static int list_gated(struct api *api, const struct pod_kind *kind, size_t *printed) {
    scoped_json *page = NULL;
    const char *next = NULL;

    do {
        cleanup(freep) char *rest = kube_escape("&continue=", next);
        cleanup(freep) char *path =
            format("/%s/%s/%s?limit=" PAGE_SIZE "%s", strchr(kind->api_version, '/') ? "apis" : "api",
                   kind->api_version, kind->plural, rest);

        json_object_put(page);
        page = fetch(api, path);
        json_object *items = json_field(page, "items", json_type_array);
        for (size_t i = 0; i < length_of(items); i++) {
            json_object *object = json_object_array_get_idx(items, i);

            if (has_gate(object, kind) && !is_made_from_template(object))
                print_gated(object, kind, printed);
        }
        next = kube_metadata(page, "continue");
    } while (next && *next);
    return page ? 0 : -EIO;
}

static int run_await(const struct invocation *invocation) {
    cleanup(api_release) struct api api = {0};
    size_t printed = 0;

    if (api_open(&api) < 0 || await_nodes(&api, option_value(invocation, "namespace")) < 0)
        return EXIT_NO;
    for (const struct pod_kind *kind = pod_kinds; kind->name; kind++)
        if (list_gated(&api, kind, &printed) < 0)
            return EXIT_NO;
    if (printed == 0)
        puts("No workload's manifest carries a gate.");
    return EXIT_DONE;
}

const struct command kube_await_uninstall_command = {
    .name = "kube await-uninstall",
    .summary = "For the chart: wait until every node is clean, and list the gates that are left",
    .options = {{.name = "namespace", .value = "NAME", .help = "agentmon's own", .required = true}},
    .run = run_await,
};
