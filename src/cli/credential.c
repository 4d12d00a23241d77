#include "cli/request.h"

static const struct listing credential_listing = {
    .when_empty = "The config has no credentials.",
    .columns =
        {
            {"NAME", .key = "name"},
            {"STATE", .key = "state"},
            {"UPSTREAM", .key = "upstream"},
            {"WORKSPACES", .key = "workspaces"},
            {"EXPIRES", .key = "expires"},
            {"BY", .key = "by"},
            {"REASON", .key = "reason"},
        },
};

static int list(const struct invocation *invocation) {
    return request_list(invocation, &credential_listing);
}

const struct command credential_list_command = {
    .name = "credential list",
    .summary = "List the gateway's credentials, and whether each can be used",
    .options = {{.name = "json", .help = "One JSON object a line"}, CLUSTER_OPTIONS},
    .run = list,
};

const struct command credential_revoke_command = {
    .name = "credential revoke",
    .operands = "NAME",
    .summary = "Stop using a credential at once, open requests included",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{.name = "reason", .value = "TEXT", .help = "For the record"}, CLUSTER_OPTIONS},
    .run = request_perform_on_name,
};

const struct command credential_restore_command = {
    .name = "credential restore",
    .operands = "NAME",
    .summary = "Use a revoked credential again",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{.name = "reason", .value = "TEXT", .help = "Why that is safe", .required = true}, CLUSTER_OPTIONS},
    .run = request_perform_on_name,
};
