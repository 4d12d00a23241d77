#include <fnmatch.h>

#include "base/memory.h"
#include "base/text.h"
#include "policy/support.h"

#define READS GRANT(ACCESS_READ, TIER_PRACTICE)

static __u32 marks_of(const char *path) {
    return path_grant(path) & GRANT_MARKS;
}

/* As bpf/file/file.c judges the rename of a directory whose two places are writable. */
static bool may_move(const char *from, const char *to) {
    struct cursor old = match_cursor(in_force, from), new = match_cursor(in_force, to);

    return !((old.grant | new.grant) & (GRANT_MARKS | GRANT_SHELTERS)) &&
           match_move(in_force, old.pattern, new.pattern);
}

Test(policy_patterns, wildcards_stand_anywhere_and_exceptions_take_paths_out) {
    enforce(
        SPEC("never: ['${WORKDIR}/**/.env*', '!${WORKDIR}/**/.env.example', '!${WORKDIR}/**/node_modules'], "
             "readOnly: ['${WORKDIR}/ci', '${WORKDIR}/*/Makefile'], tripwires: ['/home/*/.ssh', '!/home/ann'], "
             "practice: {write: '${WORKDIR}', programs: '/opt/*/bin/*-cli'}, live: {destinations: 'unix:/run/*/db'}"),
        &plain_place);
    cr_expect_eq(marks_of("/work/.env"), GRANT_NEVER);
    cr_expect_eq(marks_of("/work/a/b/.env.local/x"), GRANT_NEVER);
    cr_expect_eq(marks_of("/work/a/.env.example"), 0);
    cr_expect_eq(marks_of("/work/a/.env.example2"), GRANT_NEVER);
    cr_expect_eq(marks_of("/work/a/node_modules/b/.env"), 0);
    cr_expect_eq(marks_of("/work/ci/.env.example"), GRANT_READ_ONLY);
    cr_expect_eq(marks_of("/work/Makefile") | marks_of("/work/a/b/Makefile"), 0);
    cr_expect_eq(path_tier("/work/a/Makefile", ACCESS_WRITE), TIER_NONE);
    cr_expect_eq(path_tier("/work/a/Makefile", ACCESS_READ), TIER_PRACTICE);
    cr_expect_eq(marks_of("/home/bob/.ssh/id"), GRANT_TRIPWIRE);
    cr_expect_eq(marks_of("/home/ann/.ssh/id"), 0);
    cr_expect_eq(path_tier("/opt/a/bin/b-cli-cli", ACCESS_EXEC), TIER_PRACTICE);
    cr_expect_eq(path_tier("/opt/a/bin/b-cli2", ACCESS_EXEC), TIER_NONE);
    cr_expect_eq(path_tier("/run/a/db", ACCESS_CONNECT), TIER_LIVE);
}

Test(policy_patterns, a_backslash_makes_a_character_plain) {
    enforce(SPEC("never: ['/a/\\[id]\\*', '/b/*\\*\\\\', '/c/d\\x2de', '/d/*/\\{x}']"), &plain_place);
    cr_expect(marks_of("/a/[id]*") && marks_of("/b/x*\\") && marks_of("/c/d\\x2de") && marks_of("/d/x/{x}"));
    cr_expect_not(marks_of("/a/[id]x") || marks_of("/b/xy\\"));
}

Test(policy_patterns, any_name_can_be_escaped) {
    cleanup(freep) char *escaped = path_escape("/a*?[{\\*\\x"), *text = format(SPEC("never: '%s'"), escaped);

    enforce(text, &plain_place);
    cr_expect(marks_of("/a*?[{\\*\\x"));
    cr_expect_not(marks_of("/ab?[{\\*\\x"));
}

Test(policy_patterns, what_would_protect_nothing_is_refused) {
    cleanup(freep) char *too_long = format(SPEC("never: '/a/*%0250d/%0250d/%0250d/%0250d/%0250d'"), 0, 0, 0, 0, 0);

    expect_problem(SPEC("never: '${WORKDIR}/.env.{local,prod}'"), 1, "has a {");
    expect_problem(SPEC("readOnly: '/a/?.c'"), 1, "has a ?");
    expect_problem(SPEC("tripwires: 'unix:/a/[ab]'"), 1, "has a [");
    expect_problem(SPEC("never: ['!/a/*',\n /a/b/c]"), 2, "protects nothing");
    expect_problem(SPEC("readOnly: ['/a/**/b', '!/a/**/b']"), 1, "protects nothing");
    expect_problem(SPEC("live: {read: '!/a'}"), 1, "only in never");
    expect_problem(SPEC("tripwires: '!a.test'"), 1, "must begin with");
    expect_problem("metadata: {name: a}\nspec:\n  never:\n    - !/a/b\n", 4, "in quotes");
    expect_problem("metadata: {name: a}\nspec:\n  never:\n    - !${WORKDIR}/b\n", 4, "in quotes");
    expect_problem(too_long, 1, "1024 bytes");
    policy_free(parsed(SPEC("never: ['/a/**/b', '!/a/*/b'], readOnly: /a/c/b, live: {programs: '/usr/bin/['}")));
}

Test(policy_patterns, a_stored_policy_with_a_brace_still_opens) {
    const char *text = SPEC("never: '/a/{b,c}'");
    cleanup(policy_freep) struct policy *policy = NULL;
    struct ruleset ruleset;
    struct problem problem;

    cr_assert_eq(policy_parse_stored(text, strlen(text), &policy, &problem), 0);
    cr_assert_eq(policy_compile(policy, &plain_place, &ruleset, &problem), 0);
    enforce_ruleset(ruleset);
    cr_expect_eq(marks_of("/a/{b,c}"), GRANT_NEVER);
}

Test(policy_patterns, a_directory_moves_where_its_patterns_follow) {
    enforce(SPEC("never: ['/w/**/.env*', '!/w/**/node_modules', '/v/**/.env*', '!/v/**/node_modules', '/w/b/**/key'], "
                 "readOnly: '/r/*/Makefile'"),
            &plain_place);
    cr_expect(may_move("/w/a", "/w/c/d") && may_move("/w/a", "/v/a") && may_move("/w/a", "/w/b/a"));
    cr_expect(may_move("/tmp/a", "/w/a") && may_move("/w/node_modules", "/w/old") && may_move("/r/a", "/r/b"));
    cr_expect(may_move("/w/node_modules/a", "/tmp/a") && may_move("/r/a/b", "/tmp/b"));
    cr_expect_not(may_move("/w/a", "/tmp/a") || may_move("/w/a", "/w/node_modules") || may_move("/w/b/a", "/w/a"));
    cr_expect_not(may_move("/r/a", "/r/b/a") || may_move("/r/a/b", "/r/b") || may_move("/w", "/v/w"));
}

Test(policy_patterns, a_directory_that_a_read_only_pattern_names_must_stay_in_place) {
    enforce(SPEC("readOnly: ['/w/**/.vscode/tasks.json', '/w/*/Makefile', '/w/**/*.d/*'], never: '/w/**/keys/*.pem'"),
            &plain_place);
    cr_expect_eq(path_grant("/w/a/.vscode"), GRANT_SHELTERS);
    cr_expect_eq(path_grant("/w/conf.d"), GRANT_SHELTERS);
    cr_expect_eq(path_grant("/w/a") | path_grant("/w/a/keys") | path_grant("/w/a/.vscode/other"), 0);
}

/* The reference. A pattern covers a path if it matches its first components. */
static bool covers(const char *pattern, const char *path) { // NOLINT(*recursion)
    if (!*pattern)
        return true;
    const char *next_pattern = strchrnul(pattern + 1, '/'), *next_path = *path ? strchrnul(path + 1, '/') : NULL;
    cleanup(freep) char *glob = must(strndup(pattern, next_pattern - pattern));
    cleanup(freep) char *name = next_path ? must(strndup(path, next_path - path)) : NULL;

    if (text_equal(glob, "/**"))
        return covers(next_pattern, path) || (next_path && covers(pattern, next_path));
    return name && fnmatch(glob, name, 0) == 0 && covers(next_pattern, next_path);
}

#define LONG_NAME "abababababababababababababababab"

static char *random_path(bool has_wildcards) {
    /* `A` and `a` are the same modulo 32. The long name has several steps in the tree. */
    static const char *const names[] = {"a", "b", "ab", "A", "aab", LONG_NAME, (LONG_NAME "a")};
    static const char *const globs[] = {"**", "**", "*", "a*", "*b", "*a*b", "a*a", ("*" LONG_NAME)};
    char *path = must(strdup(""));

    for (unsigned depth = 1 + pick(3); depth > 0; depth--) {
        cleanup(freep) char *above = path;
        path = format("%s/%s", above,
                      has_wildcards && pick(2) ? globs[pick(COUNT_OF(globs))]
                                               : names[pick(pick(2) ? 3 : COUNT_OF(names))]);
    }
    return path;
}

static struct policy *random_policy(void) {
    static const char *const lists[] = {"practice: {read: [", "]}, never: [", "], readOnly: [", "], tripwires: ["};
    cleanup(freep) char *text = NULL;
    struct policy *policy;
    struct problem problem;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    fputs("{metadata: {name: a}, spec: {", out);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        fputs(lists[list], out);
        for (unsigned count = pick(4); count > 0; count--) {
            cleanup(freep) char *head = random_path(true), *tail = pick(2) ? random_path(true) : NULL;
            fprintf(out, "'%s%s%s', ", list > 0 && pick(3) == 0 ? "!" : "", head, tail ?: "");
        }
    }
    fputs("]}}", out);
    fclose(out);
    cr_assert_eq(policy_parse_stored(text, size, &policy, &problem), 0, "%s", problem.text);

    struct ruleset ruleset;
    cr_assert_eq(policy_compile(policy, &plain_place, &ruleset, &problem), 0, "%s in %s", problem.text, text);
    enforce_ruleset(ruleset);
    return policy;
}

static __u32 reference_grant(const struct policy *policy, const char *path) {
    __u32 listed = 0, excepted = 0;

    for (const struct policy_rule *rule = policy->rules; rule < policy->rules + policy->rule_count; rule++)
        if (covers(policy_rule_path(rule), path))
            *(rule->is_exception ? &excepted : &listed) |= policy_rule_grant(rule);
    return listed & ~excepted;
}

Test(policy_patterns, the_kernel_matches_as_a_plain_reference_does) {
    unsigned marked = 0, readable = 0;

    for (int round = 0; round < 300; round++) {
        cleanup(policy_freep) struct policy *policy = random_policy();

        for (int probe = 0; probe < 60; probe++) {
            cleanup(freep) char *head = random_path(false), *tail = pick(2) ? random_path(false) : NULL;
            cleanup(freep) char *path = format("%s%s", head, tail ?: "");
            __u32 grant = reference_grant(policy, path);

            if ((path_grant(path) & ~GRANT_LOCAL) != grant)
                cr_assert_fail("%s has %x, not %x, in round %d", path, path_grant(path), grant, round);
            marked += (grant & GRANT_MARKS) != 0;
            readable += (grant & READS) != 0;
        }
    }
    cr_expect(marked > 1000 && readable > 1000, "%u marked, %u readable", marked, readable);
}

Test(policy_patterns, names_that_share_a_remembered_step_match_alike) {
    unsigned shared = 0;

    for (int round = 0; round < 200; round++) {
        policy_free(random_policy());
        for (int probe = 0; probe < 40; probe++) {
            cleanup(freep) char *directory = random_path(false), *path = random_path(false);
            struct cursor by_name = match_cursor(in_force, probe % 4 ? directory : "/"), by_nul = by_name;
            const char *name = strrchr(path, '/') + 1;

            if (!(by_name.alike & BYTE_BIT(*name)))
                continue;
            match_component(&by_name, (uintptr_t)name, strlen(name));
            match_component(&by_nul, (uintptr_t) "", 1);
            if (memcmp(&by_name, &by_nul, sizeof(by_name)) != 0)
                cr_assert_fail("%s in %s, in round %d", name, directory, round);
            shared++;
        }
    }
    cr_expect_gt(shared, 200);
}

Test(policy_patterns, no_move_takes_a_mark_off_a_file_or_makes_it_read_only) {
    unsigned carried = 0, refused = 0;

    for (int round = 0; round < 300; round++) {
        cleanup(policy_freep) struct policy *policy = random_policy();

        for (int move = 0; move < 20; move++) {
            cleanup(freep) char *from = random_path(false), *to = random_path(false);
            bool is_allowed = may_move(from, to);

            refused += !is_allowed && !marks_of(from) && !marks_of(to);
            for (int probe = 0; is_allowed && probe < 20; probe++) {
                cleanup(freep) char *below = random_path(false), *old = format("%s%s", from, below),
                                    *new = format("%s%s", to, below);
                __u32 before = reference_grant(policy, old) & GRANT_MARKS, after = reference_grant(policy, new);

                if ((before & ~after) || (after & ~before & GRANT_READ_ONLY))
                    cr_assert_fail("%s may become %s in round %d", old, new, round);
                carried += before != 0;
            }
        }
    }
    cr_expect(carried > 300 && refused > 300, "%u carried, %u refused", carried, refused);
}

static int compile_many(unsigned count, const char *pattern, struct problem *problem) {
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    fputs("metadata: {name: a}\nspec:\n  never:\n", out);
    for (unsigned i = 0; i < count; i++) {
        cleanup(freep) char *rule = format(pattern, i, i);
        fprintf(out, "    - '%s'\n", rule);
    }
    fclose(out);

    cleanup(policy_freep) struct policy *policy = parsed(text);
    struct ruleset ruleset;
    int r = policy_compile(policy, &plain_place, &ruleset, problem);
    if (r >= 0)
        enforce_ruleset(ruleset);
    return r;
}

Test(policy_patterns, a_thousand_patterns_of_each_usual_kind_fit) {
    static const char *const cases[][2] = {
        {"/w/**/name%u", "/w/a/name999"},
        {"/w/**/*.ext%u", "/w/a/b.ext999"},
        {"/w/**/*word%u-*", "/w/aword999-b"},
        {"/w/%u/**/k%u*", "/w/9/a/k9.pem"},
        {"/w/**/dir%u/file%u", "/w/a/dir99/file99"},
    };
    struct problem problem;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(compile_many(1000, cases[i][0], &problem), 0, "%s: %s", cases[i][0], problem.text);
        cr_expect_eq(marks_of(cases[i][1]), GRANT_NEVER, "%s", cases[i][1]);
        cr_expect_eq(marks_of("/w/9/dir9/file8"), 0);
    }
}

Test(policy_patterns, patterns_that_multiply_are_refused) {
    struct problem problem;

    cr_assert_eq(compile_many(30, "/w/**/a%u/**/b%u", &problem), -EINVAL);
    cr_expect_not_null(strstr(problem.text, "too many ways"));
    cr_assert_eq(compile_many(400, "/w/*%u-%0900u", &problem), -EINVAL);
    cr_expect_not_null(strstr(problem.text, "too large"));
}
