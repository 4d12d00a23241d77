#include "policy/own_places.h"
#include "base/text.h"
#include "policy/support.h"

static void expect_shared(const char *text, const char *expected) {
    cleanup(policy_freep) struct policy *policy = parsed(text);
    struct policy_place place = {"/tmp/work", "/home/ann", .root_fd = -1};
    cleanup(freep) char *all = text_copy("");

    for (size_t i = 0; i < policy->rule_count; i++) {
        cleanup(freep) char *path = own_places_shared_by(&policy->rules[i], &place);

        if (path)
            free(take_value(all, format("%s%s;", all, path)));
    }
    cr_expect_str_eq(all, expected);
}

Test(own_places, a_rule_shares_only_a_path_that_it_spells_out_below_a_temporary_directory) {
    expect_shared(SPEC("practice: {read: [/var/tmp/a/, '${WORKDIR}/b', /dev/shm/c]}"),
                  "/var/tmp/a;/tmp/work/b;/dev/shm/c;");
    expect_shared(SPEC("live: {destinations: ['unix:/tmp/socket', 'unix:@/tmp/abstract']}"), "/tmp/socket;");
    expect_shared(
        SPEC("practice: {use: [base], write: [/, /tmp/, /tmpfile, '/tmp/a*', '/tmp/*/b'], programs: [/tmp/c]}, "
             "never: [/tmp/d], quiet: ['unix:/tmp/e']"),
        "");
}

static void expect_writable(const char *text, const char *expected) {
    cleanup(policy_freep) struct policy *policy = parsed(text);
    cleanup(freep) char *all = text_copy("");
    struct own_copy copy;

    for (size_t i = 0; own_copy_at(i, &copy); i++)
        if (own_copy_is_wanted(copy, policy, &plain_place, false))
            free(take_value(all, format("%s%s;", all, copy.path)));
    cr_expect_str_eq(all, expected);
}

Test(own_places, a_copy_is_wanted_wherever_some_tier_may_write) {
    expect_writable(SPEC("practice: {use: [base], read: ['${HOME}'], write: ['${HOME}/.claude']}"), "");
    expect_writable(SPEC("practice: {use: [python]}, live: {use: [node]}"), ".cache/pip;.npm;");
    expect_writable(SPEC("practice: {write: ['${HOME}/.claude*', '${HOME}/.npm/_npx']}"), ".npm;.claude.json;");
    expect_writable(SPEC("practice: {use: [go]}"), ".cache/go-build;go/pkg;");
    expect_writable(SPEC("practice: {write: [/home]}"),
                    ".cache/pip;.cache/uv;.npm;.cache/yarn;.cache/pnpm;.cache/go-build;.m2/repository;.gradle;"
                    ".cargo/registry;.cargo/git;.cargo/.package-cache;.cargo/.package-cache-mutate;.claude.json;");
}

Test(own_places, the_kernel_is_told_of_each_copy_and_only_under_run) {
    const char *text = SPEC("practice: {write: ['${HOME}']}");

    enforce(text, &(struct policy_place){"/work", "/home/ann", .root_fd = -1, .protection = "{}"});
    cr_expect(path_grant("/home/ann/.cache/pip/wheels/a") & GRANT_OWN_COPY);
    cr_expect(path_grant("/home/ann/.claude.json") & GRANT_OWN_COPY);
    cr_expect(path_grant("/home/ann/.cache") & GRANT_SHELTERS);
    cr_expect_not(path_grant("/home/ann/.cache/other") & GRANT_OWN_COPY);
    enforce(text, &plain_place);
    cr_expect_not(path_grant("/home/ann/.npm") & GRANT_OWN_COPY);
}
