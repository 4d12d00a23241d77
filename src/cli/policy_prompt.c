#include "base/log.h"
#include "cli/command.h"
#include "cli/policy_file.h"
#include "policy/compile.h"
#include "policy/prompt.h"
#include "tiers/tier.h"

static int run(const struct invocation *invocation) {
    const char *file = invocation->operands[0], *typed = option_value(invocation, "workdir") ?: ".";
    cleanup(freep) char *workdir = realpath(typed, NULL) ?: text_copy(typed);
    cleanup(policy_freep) struct policy *policy = NULL;
    cleanup(ruleset_release) struct ruleset ruleset = {0};
    struct prompt_setting setting = {
        .tier = tier_from_name(option_value(invocation, "tier")),
        .place = {workdir, option_value(invocation, "home") ?: getenv("HOME"), .root_fd = -1},
    };
    struct problem problem;

    if (setting.tier == TIER_NONE)
        return log_error(EXIT_USAGE, "--tier takes practice, leashed or live, not '%s'",
                         option_value(invocation, "tier"));
    /* No instructions for what `run` would refuse to start. */
    if (policy_file_parse(file, &policy, &problem) < 0 || policy_allows_tier(policy, setting.tier, &problem) < 0 ||
        policy_compile(policy, &setting.place, &ruleset, &problem) < 0)
        return policy_file_refuse(file, &problem);

    cleanup(freep) char *text = policy_prompt(policy, &setting);
    fputs(text, stdout);
    return EXIT_DONE;
}

const struct command policy_prompt_command = {
    .name = "policy prompt",
    .operands = "FILE",
    .summary = "Print instructions that tell a model what a policy allows",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        {
            {.name = "tier", .value = "TIER", .help = "practice, leashed or live", .required = true},
            {.name = "workdir", .value = "DIR", .help = "What ${WORKDIR} stands for (default: this directory)"},
            {.name = "home", .value = "DIR", .help = "What ${HOME} stands for (default: yours)"},
        },
    .run = run,
};
