#include "cli/request.h"

const struct command learn_command = {
    .name = "learn",
    .operands = "[WORKSPACE/]NAME",
    .summary = "For a time, let unlisted actions pass and record them",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "for", .value = "TIME", .help = "Up to 24h; 0 ends it now", .required = true},
            {.name = "reason", .value = "TEXT", .help = "Why, for the record", .required = true},
        },
    .run = request_perform_on_name,
};
