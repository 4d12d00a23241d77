#include <inttypes.h>

#include "base/log.h"
#include "cli/request.h"
#include "cli/table.h"
#include "top/frame.h"
#include "top/item.h"
#include "top/warnings.h"

static void print_remarks(json_object *items) {
    for_each_element (items, item) {
        cleanup(freep) char *subject = item_subject(item), *problem = field_text(item, "problem");

        if (json_text(item, "fallsBackTo"))
            printf("%s falls back to %s in %" PRId64 "s\n", subject, json_text(item, "fallsBackTo"),
                   json_number(item, "promotedSeconds"));
        if (json_text(item, "problem"))
            printf("%s: %s\n", subject, problem);
    }
}

static void print_warnings(json_object *node) {
    int64_t alerts = json_number(node, "alerts");
    cleanup(freep) char *summary = json_text(node, "cluster") ? node_summary(node) : NULL;

    if (json_text(node, "mode"))
        printf("Mode: %s\n", json_text(node, "mode"));
    if (summary)
        puts(summary);
    else if (alerts > 0)
        printf("%" PRId64 " open alert%s: see `agentmon alerts`\n", alerts, alerts == 1 ? "" : "s");
    node_warnings_print(stdout, node);
}

static int status(const struct invocation *invocation) {
    scoped_json *request = request_new("status");
    cleanup(call_release) struct call call = {0};

    json_set_text(request, "name", invocation->operands[0]);
    enum exit_code code = request_call(request, &call);
    if (code != EXIT_DONE)
        return code;
    if (option_value(invocation, "json")) {
        table_print_json(stdout, call.items);
    } else {
        table_print(stdout, &status_listing, call.items);
        print_remarks(call.items);
        print_warnings(call.done);
    }
    const char *problem = json_text(call.done, "checkError");
    return problem ? log_error(EXIT_NO, "not ready: %s", problem) : EXIT_DONE;
}

const struct command status_command = {
    .name = "status",
    .operands = "[[WORKSPACE/]NAME]",
    .summary = "List agents and holds; fails if no daemon is ready",
    .max_operands = 1,
    .options = {{.name = "json", .help = "One JSON object a line"}, CLUSTER_OPTIONS},
    .run = status,
};
