#include "cluster/daemons.h"

#include "base/json.h"
#include "base/memory.h"
#include "kube/api/resources.h"

static json_object *find_status(json_object *pod, const char *list, const char *key, const char *value) {
    json_object *entries = json_field(json_field(pod, "status", json_type_object), list, json_type_array);

    for (size_t i = 0; entries && i < json_object_array_length(entries); i++)
        if (field_is(json_object_array_get_idx(entries, i), key, value))
            return json_object_array_get_idx(entries, i);
    return NULL;
}

static void add_daemon(json_object *daemons, json_object *pod) {
    const char *node = json_text(json_field(pod, "spec", json_type_object), "nodeName");
    json_object *record = find_status(pod, "containerStatuses", "name", KUBE_RECORD_CONTAINER);

    if (!node || !kube_metadata(pod, "name"))
        return;
    json_object *daemon = must(json_object_new_object());
    json_set_text(daemon, "node", node);
    json_set_text(daemon, "pod", kube_metadata(pod, "name"));
    json_set_flag(daemon, "ready", field_is(find_status(pod, "conditions", "type", "Ready"), "status", "True"));
    json_set_flag(daemon, "recording",
                  json_field(json_field(record, "state", json_type_object), "running", json_type_object));
    json_object_array_add(daemons, daemon);
}

int daemons_list(const struct kubectl *kubectl, json_object **ret, char **ret_error) {
    cleanup(freep) char *scope = format("--namespace=%s", kubectl->home);
    scoped_json *list = NULL;

    int r = kubectl_ask(kubectl, WORDS("get", "pods", scope, "--selector", KUBE_DAEMON_SELECTOR, "--output=json"),
                        &list, ret_error);
    if (r < 0)
        return r;
    json_object *pods = json_field(list, "items", json_type_array);
    *ret = must(json_object_new_array());
    for (size_t i = 0; pods && i < json_object_array_length(pods); i++)
        add_daemon(*ret, json_object_array_get_idx(pods, i));
    return 0;
}
