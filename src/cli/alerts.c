#include "cli/request.h"
#include "cli/table.h"

#define POLL_MICROSECONDS 100000

/* The daemon answers every request at once, so this asks until the trial has ended. */
static enum exit_code await_trial(struct call *call) {
    scoped_json *request = request_new("trial");
    enum exit_code code;

    json_set_flag(request, "start", true);
    while ((code = request_call(request, call)) == EXIT_DONE && !json_flag(call->done, "ended")) {
        call_release(call);
        json_set_flag(request, "start", false);
        usleep(POLL_MICROSECONDS);
    }
    return code;
}

static int test_sinks(bool json) {
    cleanup(call_release) struct call call = {0};
    enum exit_code code = await_trial(&call);

    if (code != EXIT_DONE)
        return code;
    if (json)
        table_print_json(stdout, call.items);
    for_each_element (call.items, item) {
        const char *error = json_text(item, "error");

        if (!json)
            printf("%s: %s%s\n", json_text(item, "name"), error ? "failed: " : "sent", error ?: "");
        if (error)
            code = EXIT_NO;
    }
    return code;
}

static int alerts(const struct invocation *invocation) {
    if (option_value(invocation, "test"))
        return test_sinks(option_value(invocation, "json"));
    return request_list(invocation, &alert_listing);
}

const struct command alerts_command = {
    .name = "alerts",
    .summary = "List the incidents that nobody has acknowledged",
    .options =
        {
            {.name = "test", .help = "Send a trial alert to every sink instead; fails if one does not take it"},
            {.name = "json", .help = "One JSON object a line"},
            CLUSTER_OPTIONS,
        },
    .run = alerts,
};
