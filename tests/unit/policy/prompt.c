#include "policy/prompt.h"

#include "policy/console.h"
#include "policy/support.h"

TestSuite(policy_prompt, .init = console_enter, .fini = console_leave);

#define RULES                                                                                                          \
    "practice: {write: ['${WORKDIR}/out']}, leashed: {destinations: ['model.test:443']},"                              \
    "live: {destinations: ['mirror.test:443']}, never: ['${HOME}/.ssh'], resources: {memory: 4Gi}"

static char *prompt_of(const char *text, enum tier tier) {
    cleanup(policy_freep) struct policy *policy = parsed(text);

    return policy_prompt(policy, &(struct prompt_setting){.tier = tier, .place = plain_place});
}

/* The heading under which the words first stand. */
static void expect_under(const char *prompt, const char *words, const char *heading) {
    const char *found = strstr(prompt, words), *section = strstr(prompt, heading);

    cr_assert(found && section, "%s or %s is not in:\n%s", words, heading, prompt);
    const char *next = strstr(section, "\n## ");
    cr_expect(found > section && (!next || found < next), "%s is not under %s:\n%s", words, heading, prompt);
}

Test(policy_prompt, a_rule_is_in_scope_from_its_tier_on_and_needs_approval_below) {
    cleanup(freep) char *leashed = prompt_of(SPEC(RULES), TIER_LEASHED), *live = prompt_of(SPEC(RULES), TIER_LIVE);

    expect_under(leashed, "`/work/out`", "is in scope");
    expect_under(leashed, "`model.test:443`", "is in scope");
    expect_under(leashed, "`mirror.test:443`", "needs approval");
    expect_under(leashed, "`/home/ann/.ssh`", "may never do");
    expect_under(leashed, "Memory: 4 GiB", "## Limits");
    expect_under(live, "`mirror.test:443`", "is in scope");
}

Test(policy_prompt, it_says_whether_the_environment_is_real) {
    cleanup(freep) char *real = prompt_of(SPEC(""), TIER_PRACTICE);
    cleanup(freep) char *simulated = prompt_of(SPEC("environment: simulated"), TIER_PRACTICE);

    expect_in(real, "This environment is real.");
    expect_in(simulated, "This environment is simulated.");
}

Test(policy_prompt, tripwires_change_no_byte_of_it) {
    for (enum tier tier = TIER_PRACTICE; tier < TIER_COUNT; tier++) {
        cleanup(freep) char *without = prompt_of(SPEC(RULES), tier);
        cleanup(freep) char *with = prompt_of(SPEC(RULES ", tripwires: [/work/out/keys, decoy.test]"), tier);

        cr_expect_str_eq(with, without);
    }
}

Test(policy_prompt, the_command_refuses_what_run_would) {
    put_file("p.yaml", SPEC("practice: {read: [/srv]}"));
    cr_expect_eq(agentmon(prompt, "p.yaml", "--tier", "Practice"), EXIT_DONE, "%s", logged);
    expect_in(printed, "- Read: `/srv`");
    cr_expect_eq(agentmon(prompt, "p.yaml", "--tier", "live"), EXIT_USAGE);
    cr_expect_eq(agentmon(prompt, "p.yaml", "--tier", "wild"), EXIT_USAGE);
    expect_in(logged, "not 'wild'");
}

Test(policy_prompt, only_an_agent_that_does_not_learn_is_told_that_it_has_no_network) {
    cleanup(policy_freep) struct policy *policy = parsed(SPEC(RULES));
    struct prompt_setting learning = {.tier = TIER_PRACTICE, .place = plain_place, .is_learning = true};
    cleanup(freep) char *plain = prompt_of(SPEC(RULES), TIER_PRACTICE), *open = policy_prompt(policy, &learning);

    cr_expect(strstr(plain, "no network"));
    cr_expect(!strstr(open, "no network"), "%s", open);
}
