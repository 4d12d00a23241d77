#include "cluster/daemons.h"

#include "base/memory.h"
#include "kube/api/resources.h"

static void add_daemon(json_object *daemons, json_object *pod) {
    const char *node = json_text(json_part(pod, "spec"), "nodeName");
    json_object *status = json_part(pod, "status");
    json_object *record = json_find(json_list(status, "containerStatuses"), "name", KUBE_RECORD_CONTAINER);

    if (!node || !kube_metadata(pod, "name"))
        return;
    json_object *daemon = json_append_object(daemons);
    json_set_text(daemon, "node", node);
    json_set_text(daemon, "pod", kube_metadata(pod, "name"));
    json_set_flag(daemon, "ready",
                  field_is(json_find(json_list(status, "conditions"), "type", "Ready"), "status", "True"));
    json_set_flag(daemon, "recording", json_part(json_part(record, "state"), "running"));
}

int daemons_list(const struct kubectl *kubectl, json_object **ret, char **ret_error) {
    cleanup(freep) char *scope = format("--namespace=%s", kubectl->home);
    scoped_json *list = NULL;

    int r = kubectl_ask(kubectl, WORDS("get", "pods", scope, "--selector", KUBE_DAEMON_SELECTOR, "--output=json"),
                        &list, ret_error);
    if (r < 0)
        return r;
    *ret = must(json_object_new_array());
    for_each_element (json_list(list, "items"), pod)
        add_daemon(*ret, pod);
    return 0;
}
