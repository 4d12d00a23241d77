#include "base/memory.h"
#include "base/text.h"
#include "policy/support.h"

static int compile_result(const char *text, const struct policy_place *place, struct problem *problem) {
    cleanup(policy_freep) struct policy *policy = parsed(text);
    cleanup(ruleset_release) struct ruleset ruleset = {0};

    return policy_compile(policy, place, &ruleset, problem);
}

Test(policy_compile, each_list_grants_its_access_from_its_tier) {
    enforce(SPEC("practice: {read: /data}, leashed: {write: /data/out, programs: /opt}, live: {read: /}"),
            &plain_place);
    cr_expect_eq(path_tier("/data/out/a", ACCESS_READ), TIER_PRACTICE);
    cr_expect_eq(path_tier("/data/out/a", ACCESS_WRITE), TIER_LEASHED);
    cr_expect_eq(path_tier("/data/out/a", ACCESS_EXEC), TIER_NONE);
    cr_expect_eq(path_tier("/data/in", ACCESS_WRITE), TIER_NONE);
    cr_expect_eq(path_grant("/opt/a"), GRANT(ACCESS_EXEC, TIER_LEASHED) | GRANT(ACCESS_READ, TIER_LEASHED));
    cr_expect_eq(path_tier("/else", ACCESS_READ), TIER_LIVE);
}

Test(policy_compile, refusals_shelter_the_directories_above_them) {
    enforce(SPEC("never: ['/a/b/c', '/d/e*'], tripwires: /f/g, quiet: /h/i"), &plain_place);
    cr_expect_eq(path_grant("/a/b/c"), GRANT_NEVER);
    cr_expect_eq(path_grant("/d/else/x"), GRANT_NEVER);
    cr_expect_eq(path_grant("/f/g"), GRANT_TRIPWIRE);
    cr_expect_eq(path_grant("/h/i"), GRANT_QUIET);
    for (const char *const *above = (const char *const[]){"/", "/a", "/a/b", "/d", "/f", NULL}; *above; above++)
        cr_expect_eq(path_grant(*above), GRANT_SHELTERS, "%s", *above);
    cr_expect_eq(path_grant("/a/other"), 0);
    cr_expect_eq(path_grant("/h"), 0);
}

Test(policy_compile, proc_is_marked_only_for_self) {
    enforce(SPEC("live: {read: /proc/self/status}"), &plain_place);
    cr_expect_eq(path_grant("/proc"), GRANT_PROC_SELF);
    enforce(SPEC("live: {read: [/proc/selfish, /a/proc/self]}"), &plain_place);
    cr_expect_eq(path_grant("/proc") | path_grant("/a/proc"), 0);
}

Test(policy_compile, merged_directories_have_twins) {
    enforce(SPEC("live: {programs: [/bin/sh, /usr/sbin/ip*], read: [/lib64, /var/run/a, /library]}"), &plain_place);
    cr_expect_eq(path_tier("/usr/bin/sh", ACCESS_EXEC), TIER_LIVE);
    cr_expect_eq(path_tier("/sbin/iptables", ACCESS_EXEC), TIER_LIVE);
    cr_expect_eq(path_tier("/usr/lib64/a", ACCESS_READ), TIER_LIVE);
    cr_expect_eq(path_tier("/run/a", ACCESS_READ), TIER_LIVE);
    cr_expect_eq(path_tier("/usr/library", ACCESS_READ), TIER_NONE);
}

Test(policy_compile, variables_are_literal_text) {
    const char *text = SPEC("live: {write: '${WORKDIR}', read: '${HOME}/.a*'}");
    struct problem problem;

    enforce(text, &(struct policy_place){.workdir = "/w/x*/", .home = "/", .root_fd = -1});
    cr_expect_eq(path_grant("/w/x*/a"), GRANT(ACCESS_WRITE, TIER_LIVE) | GRANT(ACCESS_READ, TIER_LIVE));
    cr_expect_eq(path_grant("/w/xy"), 0);
    cr_expect_eq(path_tier("/.abc", ACCESS_READ), TIER_LIVE);
    for (const char *const *home = (const char *const[]){"", "ann", "/a/../b", NULL};; home++) {
        cr_expect_eq(compile_result(text, &(struct policy_place){"/w", *home, .root_fd = -1}, &problem), -EINVAL);
        cr_expect_not_null(strstr(problem.text, "${HOME}"));
        if (!*home)
            break;
    }
}

Test(policy_compile, paths_that_would_miss_are_refused) {
    static const char *const cases[][2] = {
        {"~/.ssh", "must begin with"},    {"$HOME/.ssh", "must begin with"}, {"${HOME}.old", "must begin with"},
        {"/home/$USER/a", "variable"},    {"/a/${HOME}", "variable"},        {"/a/**.pem", "** within"},
        {"/a/b**", "** within"},          {"/a/*/../b", "has a .."},         {"/a/../b", "has a .."},
        {"/a, /b", "its own list entry"}, {"/a\\n/b", "control character"},  {"", "must begin with"},
    };
    cleanup(freep) char *long_name = format(SPEC("never: /%0256d"), 0);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *text = format(SPEC("never: \"%s\""), cases[i][0]);
        expect_problem(text, 1, cases[i][1]);
    }
    expect_problem(long_name, 1, "too long");
    expect_problem(SPEC("quiet: curl"), 1, "must begin with");
}

/* Few different names, with lengths around the size of a step, so that rules and paths often nearly agree. */
static char *random_path(void) {
    static const int lengths[] = {1, 2, 25, 26, 27, 52, 53, 255};
    char *path = must(strdup(""));

    for (unsigned depth = 1 + pick(2); depth > 0; depth--) {
        cleanup(freep) char *above = path;
        path = format("%s/%0*u", above, lengths[pick(COUNT_OF(lengths))], pick(2));
    }
    return path;
}

Test(policy_compile, the_kernel_matches_as_plain_text_does) {
    for (int round = 0; round < 200; round++) {
        cleanup(freep) char *exact = random_path(), *prefix = random_path();
        cleanup(freep) char *text = format(SPEC("live: {read: [%s, %s*]}"), exact, prefix);

        enforce(text, &plain_place);
        for (int probe = 0; probe < 50; probe++) {
            cleanup(freep) char *name = random_path();
            bool is_covered = path_within(name, exact) || text_after(name, prefix);

            if (is_covered != (path_grant(name) != 0))
                cr_assert_fail("%s under %s", name, text);
        }
    }
}

static char *many_rules(unsigned count, const char *below) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    fputs("metadata: {name: a}\nspec:\n  live:\n    read:\n", out);
    for (unsigned i = 0; i < count; i++)
        fprintf(out, "    - /srv/%u%s\n", i, below);
    fclose(out);
    return text;
}

Test(policy_compile, large_policies_compile_to_the_same_bytes) {
    cleanup(freep) char *text = many_rules(10000, "/data");
    cleanup(policy_freep) struct policy *policy = parsed(text);
    cleanup(ruleset_release) struct ruleset first = {0}, second = {0};
    struct problem problem;

    cr_assert_eq(policy_compile(policy, &plain_place, &first, &problem), 0);
    cr_assert_eq(policy_compile(policy, &plain_place, &second, &problem), 0);
    cr_assert_eq(first.count, 20002);
    cr_assert_eq(second.count, first.count);
    cr_expect_eq(memcmp(first.entries, second.entries, first.count * sizeof(*first.entries)), 0);
}

Test(policy_compile, more_than_the_kernel_holds_is_refused) {
    cleanup(freep) char *text = many_rules(MAX_RULE_NODES / 8, "/a/b/c/d/e/f/g");
    struct problem problem;

    cr_assert_eq(compile_result(text, &plain_place, &problem), -EINVAL);
    cr_expect_not_null(strstr(problem.text, "524288 entries"));
}
