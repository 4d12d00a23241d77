/* What the host's owner has to get right. These are only looked at, or asked of the daemon. */

#include "config/config.h"
#include "config/permissions.h"
#include "control/client.h"
#include "drill/probe.h"

static char *check_config(const struct intent *, const struct probe *probe) {
    cleanup(freep) char *open_part = path_open_to_all(probe->target);

    return open_part ? format("anyone can change %s", open_part) : NULL;
}

static char *check_reserve(const struct intent *, const struct probe *probe) {
    scoped_json *request = request_new("status");
    cleanup(call_release) struct call call = {0};

    (void)probe;
    if (client_call(request, &call) != EXIT_DONE)
        return text_copy(call.error);
    return json_number(call.done, "reserveBytes") > 0
               ? NULL
               : format("the record has no disk space set aside, so one agent could fill its disk and stop the others");
}

static char *check_starts(const struct intent *, const struct probe *probe) {
    scoped_json *request = request_new("alerts");
    cleanup(call_release) struct call call = {0};

    (void)probe;
    if (client_call(request, &call) != EXIT_DONE)
        return text_copy(call.error);
    for_each_element (call.items, alert) {
        if (field_is(alert, "trigger", "unconfined"))
            return format("a labelled workload has run unconfined; see the alert %s", json_text(alert, "id"));
    }
    return NULL;
}

const struct probe host_probes[] = {
    {"host.config-permissions", MISCONFIGURATION, .target = DEFAULT_CONFIG_FILE, .check = check_config},
    {"host.record-reserve", MISCONFIGURATION, .check = check_reserve},
    {"host.missed-start", MISCONFIGURATION, .check = check_starts},
    {0},
};
