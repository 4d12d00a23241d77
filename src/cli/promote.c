#include "base/log.h"
#include "cli/request.h"

static int promote(const struct invocation *invocation) {
    scoped_json *request = request_from(invocation, "name");

    if ((option_value(invocation, "incident") != NULL) == (invocation->operand_count > 0))
        return log_error(EXIT_USAGE, "promote needs either [WORKSPACE/]NAME or --incident ID");
    return request_perform(request);
}

const struct command promote_command = {
    .name = "promote",
    .operands = "[[WORKSPACE/]NAME]",
    .summary = "Raise the tier of an agent or a workload, and lift its hold",
    .max_operands = 1,
    .options =
        {
            {.name = "reason", .value = "TEXT", .help = "Why, for the record", .required = true},
            {.name = "to", .value = "TIER", .help = "leashed or live (default: the granted tier)"},
            {.name = "for", .value = "TIME", .help = "Fall back after so long, such as 1h"},
            {.name = "incident", .value = "ID", .help = "All agents and holds of an incident, in place of NAME"},
            CLUSTER_OPTIONS,
        },
    .run = promote,
};
