#include "base/log.h"
#include "cli/request.h"

static int lockdown(const struct invocation *invocation) {
    bool lifts = option_value(invocation, "lift"), freezes = option_value(invocation, "freeze");
    scoped_json *request = request_new(lifts ? "lift" : "lockdown");

    if (lifts && freezes)
        return log_error(EXIT_USAGE, "--lift and --freeze do not go together; --lift thaws what was frozen");
    json_set_text(request, "workspace", invocation->operands[0]);
    json_set_flag(request, "all", option_value(invocation, "all"));
    json_set_flag(request, "freeze", freezes);
    json_set_text(request, "reason", option_value(invocation, "reason"));
    return request_perform(request);
}

const struct command lockdown_command = {
    .name = "lockdown",
    .operands = "[WORKSPACE]",
    .summary = "Keep a whole workspace in practice, new agents too",
    .max_operands = 1,
    .options =
        {
            {.name = "all", .help = "Every workspace, in place of one"},
            {.name = "freeze", .help = "Also stop the running processes, and keep them as evidence"},
            {.name = "lift", .help = "End the lockdown; drops and holds stay"},
            {.name = "reason", .value = "TEXT", .help = "Why, for the record; --lift needs it"},
            CLUSTER_OPTIONS,
        },
    .run = lockdown,
};
