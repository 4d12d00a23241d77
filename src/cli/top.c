#include "top/top.h"
#include "cli/request.h"
#include "cli/table.h"
#include "top/frame.h"
#include "top/warnings.h"

static int print_snapshot(void) {
    scoped_json *status_request = request_new("status");
    scoped_json *alerts_request = request_new("alerts");
    cleanup(call_release) struct call status = {0};
    cleanup(call_release) struct call alerts = {0};

    enum exit_code code = request_call(status_request, &status);
    if (code == EXIT_DONE)
        code = request_call(alerts_request, &alerts);
    if (code != EXIT_DONE)
        return code;

    cleanup(freep) char *summary = node_summary(status.done);
    puts(summary);
    node_warnings_print(stdout, status.done);
    putchar('\n');
    table_print(stdout, &status_listing, status.items);
    putchar('\n');
    table_print(stdout, &alert_listing, alerts.items);
    return EXIT_DONE;
}

static int top(const struct invocation *invocation) {
    if (option_value(invocation, "once"))
        return print_snapshot();
    return top_run(&(struct source){CONTROL_SOCKET, destination_cluster()}) < 0 ? EXIT_USAGE : EXIT_DONE;
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch agents, refusals and alerts live",
    .options = {{.name = "once", .help = "Print a plain snapshot and exit"}, CLUSTER_OPTIONS, NODE_OPTION},
    .run = top,
};
