#include "cli/policy_request.h"
#include "cli/request.h"

static int apply(const struct invocation *invocation) {
    /* A request of its own, since it only reads: the daemon takes it even while it cannot record. */
    scoped_json *request = request_new(option_value(invocation, "dry-run") ? "rehearse" : "apply");

    request_copy_options(request, invocation, (const char *const[]){"reason", NULL});
    return request_set_policy(request, invocation->operands[0]) < 0 ? EXIT_USAGE : request_perform(request);
}

const struct command policy_apply_command = {
    .name = "policy apply",
    .operands = "FILE",
    .summary = "Switch every agent under a policy of this name to the file",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "reason", .value = "TEXT", .help = "Why, for the record; needed if it loosens anything"},
            {.name = "dry-run", .help = "Name the agents that would switch, and change nothing"},
        },
    .run = apply,
};
