#include "kube/api/pod_tags.h"

#include "base/json.h"
#include "base/memory.h"
#include "record/tags.h"

static const char *find_traceparent(json_object *pod) {
    json_object *containers = json_field(json_field(pod, "spec", json_type_object), "containers", json_type_array);

    for (size_t i = 0; containers && i < json_object_array_length(containers); i++) {
        json_object *variables = json_field(json_object_array_get_idx(containers, i), "env", json_type_array);

        for (size_t j = 0; variables && j < json_object_array_length(variables); j++) {
            json_object *variable = json_object_array_get_idx(variables, j);

            if (field_is(variable, "name", "TRACEPARENT") && json_text(variable, "value"))
                return json_text(variable, "value");
        }
    }
    return NULL;
}

static void keep_first(char **first, char *problem) {
    if (*first)
        free(problem);
    else
        *first = problem;
}

static void add_annotations(json_object *tags, json_object *annotations, char **problem) {
    json_object_object_foreach (annotations, name, value) {
        const char *key = text_after(name, KUBE_TAG_PREFIX);
        cleanup(freep) char *text = key ? text_copy(json_object_get_string(value) ?: "") : NULL;

        if (!text)
            continue;
        /* YAML's block styles end a value with a newline. */
        for (char *end = strchr(text, '\0'); end > text && strchr("\r\n", end[-1]);)
            *--end = '\0';
        keep_first(problem, tags_add(tags, key, text));
    }
}

char *pod_tags_read(json_object *pod, char **ret_problem) {
    json_object *metadata = json_field(pod, "metadata", json_type_object);
    json_object *annotations = json_field(metadata, "annotations", json_type_object);
    scoped_json *tags = must(json_object_new_object());
    char *spelled;

    *ret_problem = NULL;
    if (annotations)
        add_annotations(tags, annotations, ret_problem);
    keep_first(ret_problem, tags_add_traceparent(tags, find_traceparent(pod)));
    keep_first(ret_problem, tags_spell(tags, &spelled));
    return spelled;
}
