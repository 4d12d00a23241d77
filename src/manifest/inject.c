/* Two passes keep each simple: the first clears away whatever is not a gate in its place, and the second adds. */

#include "manifest/inject.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "kube/api/resources.h"
#include "manifest/edits.h"
#include "manifest/kinds.h"

#define INIT_CONTAINERS "initContainers"

/* The same as the chart's admission policy adds. */
#define GATE_RESOURCES "{\"limits\": {\"cpu\": \"100m\", \"memory\": \"32Mi\"}}"
#define GATE_JSON                                                                                                      \
    "{\"name\": \"" KUBE_GATE_CONTAINER "\", \"image\": %s, \"imagePullPolicy\": \"IfNotPresent\", "                   \
    "\"command\": [\"" KUBE_GATE_PROGRAM "\"], \"resources\": " GATE_RESOURCES ", \"securityContext\": "               \
    "{\"allowPrivilegeEscalation\": false, \"capabilities\": {\"drop\": [\"ALL\"]}, "                                  \
    "\"readOnlyRootFilesystem\": true, \"runAsNonRoot\": true, \"runAsUser\": 65532, "                                 \
    "\"seccompProfile\": {\"type\": \"RuntimeDefault\"}}}"
#define GATE_LINES                                                                                                     \
    "- name: " KUBE_GATE_CONTAINER "\n"                                                                                \
    "  image: %s\n"                                                                                                    \
    "  imagePullPolicy: IfNotPresent\n"                                                                                \
    "  command: [" KUBE_GATE_PROGRAM "]\n"                                                                             \
    "  resources: " GATE_RESOURCES "\n"                                                                                \
    "  securityContext:\n"                                                                                             \
    "    allowPrivilegeEscalation: false\n"                                                                            \
    "    capabilities: {drop: [ALL]}\n"                                                                                \
    "    readOnlyRootFilesystem: true\n"                                                                               \
    "    runAsNonRoot: true\n"                                                                                         \
    "    runAsUser: 65532\n"                                                                                           \
    "    seccompProfile: {type: RuntimeDefault}\n"

struct pass {
    const struct injection *injection;
    int (*change)(struct pass *pass, struct node *spec);
    struct edits edits;
    struct injected counts;
    json_object *images; /* an array, by the number of the pod: of each gate that the first pass took out */
    struct problem *problem;
};

static bool has_text(struct node *map, const char *key, const char *expected) {
    return text_equal(node_text(map, key) ?: "", expected);
}

static const struct place *find_gate(const struct node *containers) {
    for (size_t i = 0; i < containers->count; i++)
        if (has_text(containers->items[i].node, "name", KUBE_GATE_CONTAINER))
            return &containers->items[i];
    return NULL;
}

static bool is_null(const struct node *node) {
    return node->text && (!*node->text || text_equal(node->text, "~") || strcasecmp(node->text, "null") == 0);
}

static int clear(struct pass *pass, struct node *spec) {
    const struct injection *injection = pass->injection;
    struct node *owner;
    const struct place *key = node_find(spec, INIT_CONTAINERS, &owner);

    if (!key)
        return 0;
    const struct node *containers = key[1].node;
    if (containers->type != NODE_LIST && !is_null(containers))
        return problem_at(pass->problem, key->node->at, INIT_CONTAINERS " must be a list");

    const struct place *gate = find_gate(containers);
    bool gate_goes = gate && (injection->remove || gate != containers->items ||
                              (injection->image && !has_text(gate->node, "image", injection->image)));
    if (gate_goes && node_text(gate->node, "image"))
        json_object_array_put_idx(pass->images, pass->counts.pods,
                                  must(json_object_new_string(node_text(gate->node, "image"))));
    if (gate_goes && containers->count > 1)
        edits_remove(&pass->edits, containers, gate);
    else if (gate_goes || (containers->count == 0 && !injection->remove)) {
        if (owner->count == 2)
            return problem_at(pass->problem, key->node->at, INIT_CONTAINERS " stands alone here; edit it by hand");
        edits_remove(&pass->edits, owner, key);
    }
    return 0;
}

static int add(struct pass *pass, struct node *spec) {
    struct node *containers = node_get(spec, INIT_CONTAINERS);

    if (pass->injection->remove || (containers && (containers->visited || find_gate(containers))))
        return 0;
    if (containers && (containers->type != NODE_LIST || containers->count == 0))
        return problem_at(pass->problem, containers->at, INIT_CONTAINERS " is given twice");

    const char *own = json_object_get_string(json_object_array_get_idx(pass->images, pass->counts.pods));
    scoped_json *chosen = must(json_object_new_string(pass->injection->image ?: own ?: DEFAULT_GATE_IMAGE));
    const char *image = json_line(chosen);
    cleanup(freep) char *json = format(containers ? GATE_JSON : "\"" INIT_CONTAINERS "\": [" GATE_JSON "]", image);
    cleanup(freep) char *lines = format(containers ? GATE_LINES : INIT_CONTAINERS ":\n" GATE_LINES, image);
    edits_prepend(&pass->edits, containers ?: spec, json, lines);
    if (containers)
        containers->visited = true;
    return 0;
}

static int visit_pod(struct pass *pass, struct node *object, const struct pod_kind *kind) {
    struct node *pod = object;

    for (const char *const *key = kind->way; *key; key++)
        pod = node_get(pod, *key);

    struct node *spec = node_get(pod, "spec");
    bool is_labelled = node_get(node_get(node_get(pod, "metadata"), "labels"), KUBE_LABEL_TIER);

    if (pass->injection->only_labelled && !is_labelled)
        return 0;
    if (!spec || spec->type != NODE_MAP || spec->count == 0)
        return pass->injection->remove ? 0
                                       : problem_at(pass->problem, object->at, "this %s has no pod spec", kind->name);
    pass->counts.pods++;
    pass->counts.unlabelled += !is_labelled;
    return take_value(spec->visited, true) ? 0 : pass->change(pass, spec);
}

/* The items of a list such as the API's PodList do not name their kind: it is `implied`. */
static int visit_object(struct pass *pass, struct node *object, const struct pod_kind *implied) {
    const char *version = node_text(object, "apiVersion"), *name = node_text(object, "kind");
    const struct pod_kind *kind = name ? pod_kind_find(version, name) : implied;
    size_t length = name ? strlen(name) : 0;
    int r = 0;

    if (take_value(object->visited, true))
        return 0;
    if (kind && object->type == NODE_MAP)
        return visit_pod(pass, object, kind);
    if (length >= strlen("List") && text_equal(name + length - strlen("List"), "List") && node_get(object, "items")) {
        cleanup(freep) char *item_name = must(strndup(name, length - strlen("List")));

        return visit_object(pass, node_get(object, "items"), pod_kind_find(version, item_name));
    }
    for (size_t i = 0; r >= 0 && object->type == NODE_LIST && i < object->count; i++)
        r = visit_object(pass, object->items[i].node, implied);
    return r;
}

static int visit_document(void *context, struct node *document) {
    return visit_object(context, document, NULL);
}

static int run_pass(struct pass pass, const char *text, size_t size, struct injected *ret) {
    pass.edits = (struct edits){.text = text, .size = size};

    int r = outline_read(text, size, visit_document, &pass, pass.problem);
    if (r >= 0) {
        *ret = pass.counts;
        ret->text = edits_apply(&pass.edits);
    }
    edits_release(&pass.edits);
    return r;
}

int manifest_inject(const char *text, size_t size, const struct injection *injection, struct injected *ret,
                    struct problem *problem) {
    scoped_json *images = must(json_object_new_array());
    struct pass pass = {.injection = injection, .change = clear, .images = images, .problem = problem};
    struct injected cleared;

    int r = run_pass(pass, text, size, &cleared);
    if (r < 0)
        return r;
    pass.change = add;
    r = run_pass(pass, cleared.text, strlen(cleared.text), ret);
    free(cleared.text);
    return r;
}
