#include "survey/outlook.h"

#include "base/memory.h"
#include "policy/support.h"
#include "record/scratch.h"

static struct outlook outlook;
static struct policy *policy;
static char *home, *workdir;

static void forget(void) {
    outlook_release(&outlook);
    policy_free(take_ptr(policy));
}

static void enter(void) {
    scratch_enter();
    shell("git init -q work; touch work/policy.yaml");
    home = getcwd(NULL, 0);
    workdir = format("%s/work", home);
}

static void leave(void) {
    forget();
    free(home);
    free(workdir);
    scratch_leave();
}

TestSuite(outlook, .init = enter, .fini = leave);

static void look(const char *text) {
    struct problem problem;

    forget();
    cr_assert_geq(policy_parse_stored(text, strlen(text), &policy, &problem), 0);
    outlook = (struct outlook){
        .workdir = workdir, .home = home, .policy = policy, .policy_file = "policy.yaml", .user = getuid()};
    json_object_put(outlook_take(&outlook));
}

static bool has_found(const char *name) {
    cleanup(freep) char *path = format("%s/%s", home, name);

    return found_has(outlook.before.git.files, path);
}

static bool has_git_settings(const char *text) {
    look(text);
    cleanup(freep) char *settings = outlook_git_settings(&outlook);
    return settings != NULL;
}

Test(outlook, finds_a_hard_link_that_the_agent_could_write) {
    const char *writing = SPEC("practice: {write: ['${WORKDIR}']}");

    look(writing);
    cr_expect_null(outlook.linked);
    shell("ln work/policy.yaml work/x");
    look(writing);
    cr_expect_str_eq(basename(outlook.linked ?: ""), "policy.yaml");
    look(SPEC("practice: {read: ['${WORKDIR}']}"));
    cr_expect_null(outlook.linked);
    shell("mv work/x work/.git/hooks/pre-push; rm work/policy.yaml; ln work/.git/hooks/pre-push work/y");
    look(writing);
    cr_expect_str_eq(basename(outlook.linked ?: ""), "pre-push");
}

Test(outlook, searches_where_a_pattern_lets_the_agent_write) {
    shell("for d in srv/a/repo app-1 other; do git init -q $d; done");
    look(SPEC("practice: {write: ['${HOME}/srv/*/repo', '${HOME}/app-*']}"));
    cr_expect(has_found("srv/a/repo/.git/config"));
    cr_expect(has_found("app-1/.git/config"));
    cr_expect_not(has_found("other/.git/config"));
}

Test(outlook, git_has_its_settings_unless_it_can_always_write_this_config) {
    cr_expect(has_git_settings(SPEC("live: {write: ['${WORKDIR}/.git/config']}")));
    cr_expect(has_git_settings(SPEC("practice: {write: ['${HOME}/other/.git/config']}")));
    cr_expect_not(has_git_settings(SPEC("practice: {write: ['${WORKDIR}/.git/config']}")));
}
