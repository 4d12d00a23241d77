#include "cli/request.h"

const struct command demote_command = {
    .name = "demote",
    .operands = "[WORKSPACE/]NAME",
    .summary = "Lower the tier of an agent or a workload",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "to", .value = "TIER", .help = "practice or leashed (default: one tier down)"},
            {.name = "reason", .value = "TEXT", .help = "Why, for the record"},
            CLUSTER_OPTIONS,
        },
    .run = request_perform_on_name,
};
