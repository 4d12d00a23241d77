#include "kube/api/pod.h"

#include "base/memory.h"
#include "kube/api/pod_tags.h"

#define POLICY_WORKLOAD "policy."
#define SLICE ".slice"
#define MAX_LABEL_VALUE 63

/* Returns NULL if that list is empty or absent. */
static json_object *first_of(json_object *object, const char *key) {
    json_object *list = json_list(object, key);

    return list ? json_object_array_get_idx(list, 0) : NULL;
}

struct agent_labels agent_labels_read(json_object *object) {
    const char *tier = kube_label(object, KUBE_LABEL_TIER), *policy = kube_label(object, KUBE_LABEL_POLICY);
    struct agent_labels labels = {tier ? TIER_PRACTICE : TIER_NONE, policy && *policy ? text_copy(policy) : NULL};

    /* Letter for letter, as admission compares them: else `practice` could be changed to `Live` unapproved. */
    for (enum tier named = TIER_PRACTICE; tier && named < TIER_COUNT; named++)
        if (text_equal(tier, tier_name(named)))
            labels.tier = named;
    return labels;
}

/* The length of `text` without that ending, or 0 if it has another. */
static size_t length_before(const char *text, const char *ending) {
    size_t length = strlen(text), cut = strlen(ending);

    return length > cut && text_equal(text + length - cut, ending) ? length - cut : 0;
}

static char *controller_of(json_object *pod) {
    for_each_element (json_list(json_part(pod, "metadata"), "ownerReferences"), owner) {
        const char *name = json_text(owner, "name"), *hash = kube_label(pod, "pod-template-hash");

        if (!name || !json_flag(owner, "controller") || !field_is(owner, "apiVersion", "apps/v1"))
            continue;
        if (field_is(owner, "kind", "StatefulSet") || field_is(owner, "kind", "DaemonSet"))
            return text_copy(name);
        /* A Deployment names each ReplicaSet after itself and the hash of the template. */
        cleanup(freep) char *ending = format("-%s", hash ?: "");
        if (field_is(owner, "kind", "ReplicaSet") && hash && length_before(name, ending))
            return must(strndup(name, length_before(name, ending)));
    }
    return NULL;
}

static bool has_gate(json_object *spec) {
    json_object *first = first_of(spec, "initContainers");

    /* With a restartPolicy it would be a sidecar, whose end nothing waits for. */
    return field_is(first, "name", KUBE_GATE_CONTAINER) && !field_is(first, "restartPolicy", "Always") &&
           text_equal(json_object_get_string(first_of(first, "command")) ?: "", KUBE_GATE_PROGRAM);
}

void pod_read(json_object *object, struct pod *ret) {
    json_object *spec = json_part(object, "spec");
    json_object *status = json_part(object, "status");

    *ret = (struct pod){
        .uid = text_copy(kube_metadata(object, "uid")),
        .namespace = text_copy(kube_metadata(object, "namespace")),
        .name = text_copy(kube_metadata(object, "name")),
        .controller = controller_of(object),
        .image = text_copy(json_text(first_of(spec, "containers"), "image")),
        .labels = agent_labels_read(object),
        .qos = field_is(status, "qosClass", "Guaranteed")  ? QOS_GUARANTEED
               : field_is(status, "qosClass", "Burstable") ? QOS_BURSTABLE
                                                           : QOS_BEST_EFFORT,
        .is_gated = has_gate(spec),
        .shares_host_network = json_flag(spec, "hostNetwork"),
        .is_running = field_is(status, "phase", "Running"),
        .is_finished = field_is(status, "phase", "Succeeded") || field_is(status, "phase", "Failed"),
    };
    ret->tags = pod_tags_read(object, &ret->tag_problem);
}

void pod_release(struct pod *pod) {
    free(pod->uid);
    free(pod->namespace);
    free(pod->name);
    free(pod->controller);
    free(pod->image);
    free(pod->tags);
    free(pod->tag_problem);
    free(pod->labels.policy);
}

char *pod_workload(const struct pod *pod, const char *policy_name) {
    return pod->controller ? text_copy(pod->controller) : format(POLICY_WORKLOAD "%s", policy_name);
}

char *pod_next_workload(const struct pod *pod, const char *workload, const char *policy_name) {
    const char *earlier = text_after(workload, POLICY_WORKLOAD);

    return !pod->controller && earlier && !text_equal(earlier, policy_name) ? pod_workload(pod, policy_name) : NULL;
}

char *kubepods_above(const char *cgroup) {
    for (const char *end = cgroup; *end;) {
        end = strchrnul(end + 1, '/');
        cleanup(freep) char *above = format("/%.*s", (int)(end - cgroup), cgroup);

        if (length_before(above, "/kubepods") || length_before(above, "kubepods" SLICE))
            return text_copy(above + 1);
    }
    return NULL;
}

char *pod_cgroup(const char *kubepods, const char *uid, enum qos_class qos) {
    const char *class = qos == QOS_BURSTABLE ? "burstable" : qos == QOS_BEST_EFFORT ? "besteffort" : NULL;
    const char *last = strrchr(kubepods, '/') + 1;
    int stem = length_before(last, SLICE);

    if (!stem)
        return class ? format("%s/%s/pod%s", kubepods, class, uid) : format("%s/pod%s", kubepods, uid);

    /* A slice's name spells out the slices above it, with dashes between. */
    cleanup(freep) char *escaped = text_copy(uid);
    for (char *dash; (dash = strchr(escaped, '-'));)
        *dash = '_';
    return class ? format("%s/%.*s-%s" SLICE "/%.*s-%s-pod%s" SLICE, kubepods, stem, last, class, stem, last, class,
                          escaped)
                 : format("%s/%.*s-pod%s" SLICE, kubepods, stem, last, escaped);
}

static json_object *reference_to(const struct pod *pod) {
    json_object *reference = must(json_object_new_object());

    json_set_text(reference, "apiVersion", "v1");
    json_set_text(reference, "kind", "Pod");
    json_set_text(reference, "name", pod->name);
    json_set_text(reference, "uid", pod->uid);
    return reference;
}

const char *node_label(const char *node) {
    return strlen(node) <= MAX_LABEL_VALUE ? node : "";
}

json_object *pod_agent_object(const struct pod *pod, const char *node) {
    return pod_owned_object(pod, KUBE_AGENTS, pod->name, node);
}

json_object *pod_owned_object(const struct pod *pod, enum kube_resource resource, const char *name, const char *node) {
    json_object *object = kube_object_new(resource, pod->namespace, name);
    json_object *metadata = json_part(object, "metadata");

    json_set_text(json_add_object(metadata, "labels"), KUBE_LABEL_NODE, node_label(node));
    json_object_array_add(json_add_array(metadata, "ownerReferences"), reference_to(pod));
    return object;
}

json_object *pod_event(const struct pod *pod, const char *node, bool is_warning, const char *reason,
                       const char *message, uint64_t wall) {
    json_object *event = kube_object_new(KUBE_EVENTS, pod->namespace, NULL);
    json_object *subject = reference_to(pod);
    cleanup(freep) char *printable = text_printable(message);

    json_set_text(json_part(event, "metadata"), "generateName", "agentmon-");
    json_set_text(subject, "namespace", pod->namespace);
    json_object_object_add(event, "involvedObject", subject);
    json_object *source = json_add_object(event, "source");
    json_set_text(source, "component", "agentmon");
    json_set_text(source, "host", node);
    json_set_text(event, "type", is_warning ? "Warning" : "Normal");
    json_set_text(event, "reason", reason);
    json_set_text(event, "message", printable);
    json_set_time(event, "firstTimestamp", wall);
    json_set_time(event, "lastTimestamp", wall);
    json_set_number(event, "count", 1);
    return event;
}
