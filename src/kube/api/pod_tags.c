#include "kube/api/pod_tags.h"

#include "base/memory.h"
#include "record/tags.h"

static const char *find_traceparent(json_object *pod) {
    for_each_element (json_list(json_part(pod, "spec"), "containers"), container)
        for_each_element (json_list(container, "env"), variable)
            if (field_is(variable, "name", "TRACEPARENT") && json_text(variable, "value"))
                return json_text(variable, "value");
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
    json_object *annotations = json_part(json_part(pod, "metadata"), "annotations");
    scoped_json *tags = must(json_object_new_object());
    char *spelled;

    *ret_problem = NULL;
    if (annotations)
        add_annotations(tags, annotations, ret_problem);
    keep_first(ret_problem, tags_add_traceparent(tags, find_traceparent(pod)));
    keep_first(ret_problem, tags_spell(tags, &spelled));
    return spelled;
}
