#include "top/warnings.h"

#include <inttypes.h>

#include "base/memory.h"

static char *describe_lockdown(json_object *lockdown) {
    const char *reason = json_text(lockdown, "reason");

    return format("LOCKDOWN of %s%s by %s%s%s",
                  field_is(lockdown, "workspace", "*") ? "all workspaces" : json_text(lockdown, "workspace") ?: "-",
                  json_flag(lockdown, "frozen") ? ", frozen," : "", json_text(lockdown, "by") ?: "-",
                  reason ? ": " : "", reason ?: "");
}

static char *describe_sink(json_object *sink) {
    if (!json_text(sink, "error"))
        return NULL;
    return format("NOT ALERTING %s for %" PRId64 "s, %" PRId64 " waiting: %s", json_text(sink, "name") ?: "-",
                  json_number(sink, "failingSeconds"), json_number(sink, "waiting"), json_text(sink, "error"));
}

static char *describe_unready(json_object *daemon) {
    return format("NOT READY on node %s: see the log of the pod %s", json_text(daemon, "node"),
                  json_text(daemon, "pod"));
}

/* Takes over `text`, which may be NULL. */
static void add(json_object *lines, char *text) {
    cleanup(freep) char *inert = text ? text_printable(text) : NULL;

    json_append_text(lines, inert);
    free(text);
}

static void add_each(json_object *lines, json_object *node, const char *key, char *(*describe)(json_object *)) {
    for_each_element (json_list(node, key), element)
        add(lines, describe(element));
}

json_object *node_warnings(json_object *node) {
    json_object *lines = must(json_object_new_array());

    if (json_text(node, "modeError"))
        add(lines, format("NOT ENFORCING: %s; run `sudo agentmon doctor`", json_text(node, "modeError")));
    if (json_text(node, "checkError"))
        add(lines, format("NOT READY: %s; see `agentmon alerts`", json_text(node, "checkError")));
    if (json_text(node, "recordError"))
        add(lines, format("NOT RECORDING: %s", json_text(node, "recordError")));
    else if (json_flag(node, "diskFull"))
        add(lines, format("DISK FULL: the record has %" PRId64 " KiB of its reserve left",
                          json_number(node, "reserveBytes") / 1024));
    if (json_text(node, "configError"))
        add(lines, format("CONFIG NOT RELOADED: %s", json_text(node, "configError")));
    if (json_text(node, "metricsError"))
        add(lines, format("NO METRICS: %s", json_text(node, "metricsError")));
    if (json_text(node, "gatewayError"))
        add(lines, format("NO GATEWAY: %s", json_text(node, "gatewayError")));
    add_each(lines, node, "lockdowns", describe_lockdown);
    add_each(lines, node, "sinks", describe_sink);
    add_each(lines, node, "unready", describe_unready);
    return lines;
}

void node_warnings_print(FILE *out, json_object *node) {
    scoped_json *lines = node_warnings(node);

    for_each_element (lines, element)
        fprintf(out, "%s\n", json_object_get_string(element));
}
