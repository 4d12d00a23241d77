/* Runs in the chart's uninstall hook, as a pod: Helm waits for a Job, but not for a DaemonSet. */

#include <errno.h>
#include <inttypes.h>

#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/config.h"
#include "kube/api/client.h"
#include "kube/api/resources.h"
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

static int read_config(const char *file, struct config **ret) {
    static const char defaults[] = "kubernetes: {enabled: true, node: any}";
    cleanup(freep) char *error = NULL;

    if (file && config_load(&(struct config_flags){.file = file}, ret, &error) < 0)
        return log_error(-EINVAL, "%s", error);
    if (!file && config_parse(defaults, strlen(defaults), DEFAULT_CONFIG_FILE, ret, &(struct problem){0}) < 0)
        return log_error(-ENXIO, "this command runs in a pod, during `helm uninstall`; elsewhere it needs --config");
    return (*ret)->kubernetes.enabled ? 0 : log_error(-EINVAL, "%s does not set kubernetes.enabled", file);
}

static int api_open(struct api *api, const char *config_file) {
    if (read_config(config_file, &api->config) < 0)
        return -EINVAL;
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

/* The daemons' DaemonSet has the same name, and is Ready too. */
static bool is_clearing(json_object *set) {
    const char *component = kube_label(json_part(json_part(set, "spec"), "template"), "app.kubernetes.io/component");

    return component && text_equal(component, "uninstall") &&
           json_number(json_part(set, "status"), "observedGeneration") ==
               json_number(json_part(set, "metadata"), "generation");
}

static int await_nodes(struct api *api, const char *namespace) {
    cleanup(freep) char *scope = kube_escape("/namespaces/", namespace);
    cleanup(freep) char *path = format("/apis/apps/v1%s/daemonsets/agentmon", scope);

    for (int64_t shown = -1;; sleep(1)) {
        scoped_json *set = fetch(api, path);
        json_object *status = json_part(set, "status");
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

/* In a list of containers, or of their statuses. */
static json_object *find_gate(json_object *parent, const char *key) {
    return json_find(json_list(parent, key), "name", KUBE_GATE_CONTAINER);
}

static bool has_gate(json_object *object, const struct pod_kind *kind) {
    for (const char *const *key = kind->way; *key; key++)
        object = json_part(object, *key);
    return find_gate(json_part(object, "spec"), "initContainers");
}

static bool is_made_from_template(json_object *object) {
    for_each_element (json_list(json_part(object, "metadata"), "ownerReferences"), owner)
        if (pod_kind_find(json_text(owner, "apiVersion"), json_text(owner, "kind")))
            return true;
    return false;
}

static bool needs_editing(json_object *object) {
    return !is_made_from_template(object);
}

/* Its controller counts it as a replica, and so makes no other. */
static bool is_stranded(json_object *pod) {
    json_object *status = json_part(pod, "status");
    json_object *end = json_part(json_part(find_gate(status, "initContainerStatuses"), "state"), "terminated");

    return is_made_from_template(pod) && !(end && json_number(end, "exitCode") == 0) &&
           !field_is(status, "phase", "Failed") && !kube_metadata(pod, "deletionTimestamp");
}

/* Of objects that have a gate. */
struct listing {
    bool (*includes)(json_object *object);
    const char *heading;
    size_t count;
};

static void print_gated(json_object *object, const struct pod_kind *kind, struct listing *listing) {
    if (listing->count++ == 0)
        puts(listing->heading);
    printf("  %s %s/%s\n", kind->name, kube_metadata(object, "namespace"), kube_metadata(object, "name"));
}

static int list_gated(struct api *api, const struct pod_kind *kind, struct listing *listing) {
    scoped_json *page = NULL;
    const char *next = NULL;

    do {
        cleanup(freep) char *rest = kube_escape("&continue=", next);
        cleanup(freep) char *path =
            format("/%s/%s/%s?limit=" PAGE_SIZE "%s", strchr(kind->api_version, '/') ? "apis" : "api",
                   kind->api_version, kind->plural, rest);

        json_object_put(take_value(page, fetch(api, path)));
        for_each_element (json_list(page, "items"), object)
            if (has_gate(object, kind) && listing->includes(object))
                print_gated(object, kind, listing);
        next = kube_metadata(page, "continue");
    } while (next && *next);
    return page ? 0 : -EIO;
}

static int run_await(const struct invocation *invocation) {
    cleanup(api_release) struct api api = {0};
    struct listing manifests = {
        .includes = needs_editing,
        .heading = "These still carry a gate, so no new pod of theirs will start. Pass their manifests through\n"
                   "`agentmon kube inject --remove`:",
    };
    struct listing stranded = {
        .includes = is_stranded,
        .heading = "These wait at a gate that will never open. Delete them once agentmon is gone, and their\n"
                   "controllers make new ones:",
    };

    if (api_open(&api, option_value(invocation, "config")) < 0 ||
        await_nodes(&api, option_value(invocation, "namespace")) < 0)
        return EXIT_NO;
    for (const struct pod_kind *kind = pod_kinds; kind->name; kind++)
        if (list_gated(&api, kind, &manifests) < 0)
            return EXIT_NO;
    if (manifests.count == 0)
        puts("No workload's manifest carries a gate.");
    return list_gated(&api, pod_kind_find("v1", "Pod"), &stranded) < 0 ? EXIT_NO : EXIT_DONE;
}

const struct command kube_await_uninstall_command = {
    .name = "kube await-uninstall",
    .summary = "For the chart: wait until every node is clean, and list the gates that are left",
    .options =
        {
            {.name = "namespace", .value = "NAME", .help = "agentmon's own", .required = true},
            {.name = "config", .value = "FILE", .help = "Outside a pod: a daemon's config that names the API"},
        },
    .run = run_await,
};
