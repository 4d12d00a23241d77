#include "base/log.h"
#include "cli/policy_request.h"
#include "cli/request.h"
#include "cli/target.h"

static int label(const struct invocation *invocation) {
    scoped_json *request = request_from(invocation, "target");
    cleanup(target_release) struct target target = {0};
    struct problem problem;

    if (request_choose_policy(request, option_value(invocation, "policy")) < 0 ||
        request_set_tags(request, invocation, NULL) < 0)
        return EXIT_USAGE;
    if (target_find(invocation->operands[0], &target, &problem) < 0)
        return log_error(EXIT_USAGE, "%s", problem.text);
    json_set_text(request, "target", target.cgroup);
    json_set_text(request, "source", target.source);
    json_set_number(request, "sharedPlaces", target.shared_places);
    return request_perform(request);
}

/* What is labelled may be gone by now, so the daemon gets the words as typed too. */
static int unlabel(const struct invocation *invocation) {
    scoped_json *request = request_from(invocation, "target");
    cleanup(target_release) struct target target = {0};
    struct problem problem;

    if (target_find(invocation->operands[0], &target, &problem) == 0)
        json_set_text(request, "cgroup", target.cgroup);
    return request_perform(request);
}

const struct command label_command = {
    .name = "label",
    .operands = "UNIT|CONTAINER|CGROUP",
    .summary = "Make a unit, a container or a cgroup an agent",
    .min_operands = 1,
    .max_operands = 1,
    .options = {AGENT_OPTIONS},
    .run = label,
};

const struct command unlabel_command = {
    .name = "unlabel",
    .operands = "UNIT|CONTAINER|CGROUP|[WORKSPACE/]NAME",
    .summary = "Release a labelled agent from its policy",
    .min_operands = 1,
    .max_operands = 1,
    .options = {{.name = "reason", .value = "TEXT", .help = "Why, for the record", .required = true}},
    .run = unlabel,
};
