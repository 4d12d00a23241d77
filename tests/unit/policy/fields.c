#include <glob.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/presets.h"
#include "policy/support.h"

Test(policy_fields, signals_have_defaults_and_can_be_set) {
    cleanup(policy_freep) struct policy *plain = parsed(SPEC(""));
    cleanup(policy_freep) struct policy *set = parsed(SPEC("signals: {storm: {targets: 128, within: 24h}, settle: 0}"));

    cr_expect_str_eq(plain->name, "test");
    cr_expect_eq(plain->signals.storm_targets, 20);
    cr_expect_eq(plain->signals.storm_within, 10 * SECOND);
    cr_expect_eq(plain->signals.settle, 30 * SECOND);
    cr_expect_eq(set->signals.storm_targets, 128);
    cr_expect_eq(set->signals.storm_within, DAY);
    cr_expect_eq(set->signals.settle, 0);
    expect_problem(SPEC("signals: {storm: {targets: 1}}"), 1, "from 2 to 128, not '1'");
    expect_problem(SPEC("signals: {storm: {targets: 129}}"), 1, "'129'");
    expect_problem(SPEC("signals: {storm: {targets: 010}}"), 1, "'010'");
    expect_problem(SPEC("signals: {storm: {within: 0s}}"), 1, "'0s'");
    expect_problem(SPEC("signals: {settle: 30}"), 1, "with a unit");
    expect_problem(SPEC("signals: {settle: 25h}"), 1, "'25h'");
}

static void expect_caps(const char *text, const uint64_t connects[static 2], const uint64_t send[static 2]) {
    cleanup(policy_freep) struct policy *policy = parsed(text);

    for (enum tier tier = TIER_PRACTICE; tier < TIER_COUNT; tier++) {
        cr_expect_eq(policy->caps[tier].connects_per_minute, connects[tier == TIER_LIVE], "%s", text);
        cr_expect_eq(policy->caps[tier].send_per_minute, send[tier == TIER_LIVE], "%s", text);
    }
}

Test(policy_fields, a_cap_is_never_looser_than_the_one_above) {
    expect_caps(SPEC(""), (uint64_t[]){120, 6000}, (uint64_t[]){64 << 20, 1 << 30});
    expect_caps(SPEC("live: {limits: {connectsPerMinute: 9, sendPerMinute: 500k}}"), (uint64_t[]){9, 9},
                (uint64_t[]){500000, 500000});
    expect_caps(SPEC("leashed: {limits: {connectsPerMinute: 7000, sendPerMinute: 4G}}"), (uint64_t[]){7000, 7000},
                (uint64_t[]){4000000000, 4000000000});
    expect_caps(SPEC("leashed: {limits: {sendPerMinute: 1}}, live: {limits: {sendPerMinute: 1Ti}}"),
                (uint64_t[]){120, 6000}, (uint64_t[]){1, MAX_CAP});
    expect_problem(SPEC("live: {limits: {sendPerMinute: 1k}},\nleashed: {limits: {sendPerMinute: 1Ki}}"), 2,
                   "1024 at leashed but 1000 at live");
    expect_problem(SPEC("leashed: {limits: {connectsPerMinute: 3}},\nlive: {limits: {connectsPerMinute: 2}}"), 2,
                   "looser");
    expect_problem(SPEC("practice: {limits: {connectsPerMinute: 3}}"), 1, "only to leashed and live");
    expect_problem(SPEC("live: {limits: {connectsPerMinute: 0}}"), 1, "not '0'");
}

Test(policy_fields, program_starts_are_capped_like_connections) {
    cleanup(policy_freep) struct policy *plain = parsed(SPEC(""));
    cleanup(policy_freep) struct policy *low = parsed(SPEC("live: {limits: {execsPerMinute: 50}}"));

    cr_expect_eq(plain->caps[TIER_PRACTICE].execs_per_minute, 20000);
    cr_expect_eq(plain->caps[TIER_LIVE].execs_per_minute, 200000);
    cr_expect_eq(low->caps[TIER_LEASHED].execs_per_minute, 50);
    cr_expect_eq(low->caps[TIER_LEASHED].connects_per_minute, 120);
}

Test(policy_fields, resources_are_unlimited_unless_named) {
    cleanup(policy_freep) struct policy *plain = parsed(SPEC(""));
    cleanup(policy_freep) struct policy *set = parsed(
        SPEC("resources: {memory: 4Gi, cpu: 2, processes: 512, maxFileRead: 1G, maxFileWrite: 9, lifetime: 7d}"));
    const uint64_t none[6] = {0}, expected[] = {4ULL << 30, 2000, 512, 1000000000, 9, 7 * DAY};

    cr_expect_arr_eq(&plain->resources, none, sizeof(none));
    cr_expect_arr_eq(&set->resources, expected, sizeof(expected));
    expect_problem(SPEC("resources: {memory: 512}"), 1, "from 1Mi");
    expect_problem(SPEC("resources: {processes: 0}"), 1, "not '0'");
    expect_problem(SPEC("resources: {lifetime: 0}"), 1, "from 1s");
}

Test(policy_fields, cpu_is_in_cores_or_thousandths) {
    static const char *const halves[] = {"0.5", ".5", "0.500", "500m"};
    static const char *const unclear[] = {"0", "9m", "0.5m", "0.5001", "-1", "1e3", "m", ".", "8193", "50%", "1,5"};

    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        cleanup(freep) char *text = format(SPEC("resources: {cpu: %s}"), halves[i]);
        cleanup(policy_freep) struct policy *policy = parsed(text);
        cr_expect_eq(policy->resources.cpu_millis, 500, "%s", text);
    }
    for (size_t i = 0; i < COUNT_OF(unclear); i++) {
        cleanup(freep) char *text = format(SPEC("resources: {cpu: '%s'}"), unclear[i]);
        expect_problem(text, 1, "such as 2, 0.5 or 500m");
    }
}

Test(policy_fields, unclear_sizes_are_refused) {
    static const char *const sizes[] = {
        "0", "-1", "010", "64m", "64MB", "1.5Gi", "Mi", "1025Gi", "1Mii", "", "18446744073709551617"};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cleanup(freep) char *text = format(SPEC("live: {limits: {sendPerMinute: '%s'}}"), sizes[i]);
        expect_problem(text, 1, "such as 500k");
    }
}

Test(policy_fields, the_environment_is_real_unless_simulated) {
    cleanup(policy_freep) struct policy *plain = parsed(SPEC("")), *real = parsed(SPEC("environment: real"));
    cleanup(policy_freep) struct policy *simulated = parsed(SPEC("environment: simulated"));

    cr_expect(simulated->simulated && !real->simulated && !plain->simulated);
    expect_problem(SPEC("environment: test"), 1, "'real' or 'simulated', not 'test'");
}

Test(policy_fields, kubernetes_resources_are_policies) {
    policy_free(parsed("{apiVersion: agentmon.io/v1, kind: AgentPolicy, spec: {approved: {tier: live}},"
                       " metadata: {name: a, namespace: b, labels: {c: d}, managedFields: [{e: f}]}}"));
    expect_problem("apiVersion: agentmon.io/v2", 1, "'agentmon.io/v2'");
    expect_problem("kind: Pod", 1, "'Pod'");
    expect_problem("spec: {}", 0, "no name");
    expect_problem("metadata: {name: a}", 0, "no `spec`");
    expect_problem("metadata: {name: a/b}", 1, "'a/b' is not a valid name");
}

Test(policy_fields, wrong_keys_point_to_the_right_ones) {
    expect_problem(SPEC("\nLeashed: {}"), 2, "nearest known key is 'leashed'");
    expect_problem(SPEC("live: {destinatons: []}"), 1, "nearest known key is 'destinations'");
    expect_problem(SPEC("live: {never: []}"), 1, "it is a key of spec");
    expect_problem(SPEC("live: {use: [bass]}"), 1, "unknown preset 'bass'; this release has: base");
    expect_problem(SPEC("live: [/a]"), 1, "live takes keys with values, not a list");
    expect_problem(SPEC("live: {destinations: [10.0.0.1: 443]}"), 1, "a colon makes '10.0.0.1' a key");
    expect_problem(SPEC("never: [~]"), 1, "not an empty value");
}

Test(policy_fields, swarms_and_holds_can_be_softened) {
    cleanup(policy_freep) struct policy *plain = parsed(SPEC("")), *swarm = parsed(SPEC("signals: {swarm: alert}"));
    cleanup(policy_freep) struct policy *hold = parsed(SPEC("signals: {swarm: demote, hold: agent}"));

    cr_expect(!plain->signals.swarm_only_alerts && !plain->signals.hold_only_agent);
    cr_expect(swarm->signals.swarm_only_alerts && !swarm->signals.hold_only_agent);
    cr_expect(!hold->signals.swarm_only_alerts && hold->signals.hold_only_agent);
    expect_problem(SPEC("signals: {swarm: off}"), 1, "'demote' or 'alert', not 'off'");
    expect_problem(SPEC("signals: {hold: none}"), 1, "'workload' or 'agent', not 'none'");
}

Test(policy_fields, names_are_plain) {
    cleanup(freep) char *long_name = format("%0*d", MAX_NAME_BYTES + 1, 0);

    cr_expect(name_is_valid("_Team-a.1"));
    cr_expect(name_is_valid(long_name + 1));
    cr_expect_not(name_is_valid(long_name));
    cr_expect_not(name_is_valid(""));
    cr_expect_not(name_is_valid(".."));
    cr_expect_not(name_is_valid("-a"));
    cr_expect_not(name_is_valid("a b"));
}

Test(policy_fields, problems_have_a_position_and_are_safe_to_print) {
    static const char text[] = "spec:\n  \"\\e[2J\": 1";
    struct policy *policy;
    struct problem problem;

    cr_assert_lt(policy_parse(text, strlen(text), &policy, &problem), 0);
    cleanup(freep) char *line = problem_format("p.yaml", &problem);
    cr_expect_not_null(text_after(line, "p.yaml:2:3: unknown key '\\x1b[2J'"), "%s", line);

    cleanup(freep) char *overlong = format("%*s\xc3\xa9", (int)sizeof(problem.text) - 5, "\x01");
    problem_write(&problem, NOWHERE, "%s", overlong);
    cr_expect_eq(strlen(problem.text), sizeof(problem.text) - 2);
}

Test(policy_fields, base_starts_programs_but_keeps_secrets) {
    enforce(SPEC("leashed: {use: base}"), &plain_place);
    cr_expect_eq(path_tier("/etc/ld.so.cache", ACCESS_READ), TIER_LEASHED);
    cr_expect_eq(path_tier("/dev/null", ACCESS_WRITE), TIER_LEASHED);
    cr_expect_eq(path_tier("/usr/bin/sh", ACCESS_EXEC), TIER_NONE);
    cr_expect_eq(path_tier("/etc/shadow", ACCESS_READ), TIER_NONE);
    cr_expect_eq(path_tier("/etc/ssl/private/key.pem", ACCESS_READ), TIER_NONE);
    enforce(SPEC("live: {use: [base, base]}, practice: {use: base}"), &plain_place);
    cr_expect_eq(path_tier("/etc/ld.so.cache", ACCESS_READ), TIER_PRACTICE);
}

Test(policy_fields, shipped_presets_and_examples_have_no_warnings) {
    cleanup(globfree) glob_t examples = {0};

    for (const struct preset *preset = presets; preset->name; preset++) {
        cleanup(freep) char *text = format(SPEC("live: {use: %s}"), preset->name);
        cleanup(policy_freep) struct policy *policy = parsed(text);
        /* `go test` runs what it has just built in /tmp, and the user is told so. */
        cr_expect_eq(policy->warning_count, text_equal(preset->name, "go"), "%s", preset->name);
    }
    cr_assert_eq(glob("policy/examples/*.yaml", 0, NULL, &examples), 0);
    for (char **file = examples.gl_pathv; *file; file++) {
        cleanup(freep) char *text = NULL;

        cr_assert_eq(file_read(*file, MAX_POLICY_BYTES, &text, NULL), 0);
        cleanup(policy_freep) struct policy *policy = parsed(text);
        cr_expect_eq(policy->warning_count, 0, "%s", *file);
    }
}
