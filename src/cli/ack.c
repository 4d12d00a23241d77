#include "cli/request.h"

static int ack(const struct invocation *invocation) {
    scoped_json *request = request_from(invocation, "id");

    return request_perform(request);
}

const struct command ack_command = {
    .name = "ack",
    .operands = "ID",
    .summary = "Acknowledge an alert; no tier changes",
    .min_operands = 1,
    .max_operands = 1,
    .options = {CLUSTER_OPTIONS},
    .run = ack,
};
