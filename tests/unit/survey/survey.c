#include "survey/survey.h"

#include <criterion/criterion.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/scratch.h"
#include "survey/git_config.h"
#include "survey/git_settings.h"

/* Real git makes the repositories, with no config but the test's. */
#define GIT                                                                                                            \
    "set -e; export HOME=$PWD/home GIT_CONFIG_NOSYSTEM=1; "                                                            \
    "g() { git -c user.name=a -c user.email=a@b -c protocol.file.allow=always \"$@\" >/dev/null 2>&1; }; "             \
    "new() { g init \"$1\"; g -C \"$1\" commit --allow-empty -m 1; }; "

static char *top, *workdir, *home;
static struct survey before;

static void enter(void) {
    scratch_enter();
    shell("mkdir home");
    top = getcwd(NULL, 0);
    home = format("%s/home", top);
}

static void leave(void) {
    survey_release(&before);
    free(top);
    free(home);
    free(workdir);
    scratch_leave();
}

TestSuite(survey, .init = enter, .fini = leave);

static void take(struct survey *survey, size_t limit) {
    survey->git.workdir = workdir;
    survey->git.home = home;
    survey_begin(survey);
    survey_add_tree(survey, workdir, limit);
}

static void start_in(const char *directory) {
    workdir = format("%s/%s", top, directory);
    take(&before, SURVEY_DIRECTORIES);
}

/* The paths are relative to the test's directory, with spaces between. */
static void expect_each(struct found_file *files, bool is_found, const char *paths) {
    cleanup(freep) char *list = text_copy(paths);

    for (char *rest = list; rest;) {
        cleanup(freep) char *path = format("%s/%s", top, strsep(&rest, " "));

        cr_expect_eq(found_has(files, path), is_found, "%s", path);
    }
}

static void print_setting(void *out, const struct git_setting *setting) {
    fprintf(out, "%s=<%s> ", setting->key, setting->value);
}

Test(survey, reads_a_config_as_git_does) {
    cleanup(freep) char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});

    git_config_parse("# [a] b = c\n[Core]\n\tbare\n\tHooksPath =  my hooks  ; why\n"
                     "[includeIf \"gitdir:a]\\\"b\"] path = \" x#\\\\\"y\\\n z\r\n[a.b]\nc=\n[",
                     print_setting, out);
    fclose(out);
    cr_expect_str_eq(text, "core.hookspath=<my hooks> includeif.path=< x#\\y z> a.c=<> ");
}

Test(survey, finds_the_repository_around_the_work_directory) {
    shell(GIT "new p; mkdir p/src p/scripts; echo : | tee p/scripts/lint >p/.git/hooks/pre-push; "
              "ln -s ../../scripts/lint p/.git/hooks/pre-commit; g -C p config include.path ../shared; "
              "printf '[core]\\nhooksPath=.husky/_\\n[includeIf \"onbranch:x\"]\\npath=~/later' >p/shared");
    start_in("p/src");
    expect_each(before.git.files, true,
                "p/.git/config p/.git/config.worktree p/.git/commondir p/.git/hooks p/.git/hooks/pre-commit p/shared "
                "p/HEAD home/later home/.gitconfig p/.husky p/.husky/_ p/.claude/settings.json");
    expect_each(before.git.files, false, "p/.git p/.git/index p/.envrc p/src");
    expect_each(before.git.own_hooks, true, "p/.git/hooks/pre-push");
    expect_each(before.git.own_hooks, false, "p/.git/hooks p/scripts/lint");
    cr_expect(before.git.has_repository && !before.git.has_push_default);
}

Test(survey, follows_worktrees_and_submodules) {
    shell(GIT "new lib; new p; g -C p submodule add ../lib deep/lib; g -C p commit -m 2; g -C p worktree add ../w; "
              "g -C p worktree add ../other; g -C p config push.default upstream");
    start_in("w");
    expect_each(before.git.files, true,
                "w/.git other/.git p/deep/lib/.git p/.git/config p/.git/hooks p/.git/worktrees/w/commondir "
                "p/.git/worktrees/other/commondir p/.git/worktrees/other/config.worktree "
                "p/.git/modules/deep/lib/config p/.git/modules/deep/lib/hooks p/.git/modules/deep/lib/commondir");
    expect_each(before.git.files, false, "p/.git/worktrees/w/HEAD lib/.git/config");
    cr_expect(before.git.has_push_default);
}

Test(survey, finds_nested_repositories_and_settings_that_exist) {
    shell(GIT "new w/a/b; g init --bare w/bare; mkdir -p w/c/.claude w/node_modules/x; "
              "touch w/c/.envrc w/c/.claude/settings.json w/node_modules/x/.envrc");
    start_in("w");
    expect_each(before.git.files, true, "w/a/b/.git/hooks w/bare/config w/c/.envrc w/c/.claude/settings.json");
    expect_each(before.git.files, false, "w/c/.claude/hooks w/node_modules/x/.envrc w/.git/config");
    cr_expect_null(before.git.own_hooks);
}

Test(survey, a_config_cannot_hang_it_or_open_other_programs) {
    shell(GIT "new w; mkfifo w/pipe; mkdir tools; touch tools/curl; printf '[include]\\npath=config\\npath=../pipe\\n"
              "[core]\\nhooksPath=../tools\\nhooksPath=.\\n' >>w/.git/config; ln -s ../tools/curl w/pre-commit");
    start_in("w");
    expect_each(before.git.files, true, "w/pipe tools w/pre-commit w/post-merge");
    expect_each(before.git.files, false, "w");
    expect_each(before.git.own_hooks, false, "w tools tools/curl");
}

Test(survey, names_what_is_new_and_nothing_else) {
    cleanup(survey_release) struct survey after = {0};

    shell(GIT "new w; new w/old; mkdir -p w/a/b w/c w/ready; touch w/c/.envrc w/ready/settings.json; sleep 0.05");
    start_in("w");
    clock_gettime(CLOCK_REALTIME_COARSE, &after.since);
    shell(GIT "cd w; g commit --allow-empty -m 2; g -C old commit --allow-empty -m 2; g worktree add tree; "
              "new node_modules/x; touch node_modules/x/.envrc a/b/.envrc c/notes; new sub; "
              "touch sub/.git/hooks/update; mv ready a/.claude; g init --separate-git-dir ../away linked");
    after.deadline = clock_boot() + MINUTE;
    after.git.is_after_run = true;
    take(&after, SIZE_MAX);

    cleanup(found_release) struct found_file *files = survey_list_new(&after, &before);
    expect_each(files, true,
                "w/a/b/.envrc w/sub/.git/config w/sub/.git/hooks/update w/node_modules/x/.git/config "
                "w/a/.claude/settings.json away/config");
    cr_expect_eq(HASH_COUNT(files), 6);
    cr_expect_not(after.is_cut_short);
}

Test(survey, a_damaged_repository_is_still_protected) {
    shell(GIT "new lib; new w; g -C w submodule add ../lib; g init --bare w/bare; cd w; mkdir -p empty/.git; "
              "for d in .git/modules/lib .git bare; do mv $d/refs $d/r; mv $d/HEAD $d/h; done");
    start_in("w");
    expect_each(
        before.git.files, true,
        "w/.git/config w/.git/hooks w/HEAD w/.git/modules/lib/config w/lib/.git w/bare/hooks w/empty/.git/config");
    expect_each(before.git.files, false, "w/.git w/.git/modules");
    cr_expect_not(before.is_cut_short || before.git.is_cut_short);
}

Test(survey, too_many_submodules_are_protected_as_a_whole) {
    shell(GIT "new w; new w/inner; mkdir w/.git/modules; cd w/.git/modules; mkdir $(seq 2001)");
    start_in("w");
    expect_each(before.git.files, true, "w/.git/modules w/inner/.git/config");
    cr_expect(before.is_cut_short);
}

Test(survey, only_scripts_with_a_hooks_name_may_run) {
    shell(GIT "new w; cd w; g config core.hooksPath bin; mkdir bin; echo : | tee bin/tool >bin/pre-commit; "
              "cp /bin/true bin/pre-push");
    start_in("w");
    expect_each(before.git.own_hooks, true, "w/bin/pre-commit");
    cr_expect_eq(HASH_COUNT(before.git.own_hooks), 1);
}

Test(survey, a_worktree_that_is_not_the_agents_is_protected_as_a_whole) {
    shell(GIT "new w; g -C w worktree add ../away; g -C w worktree add near");
    start_in("w");
    expect_each(before.git.files, true, "w/.git/worktrees/away");
    expect_each(before.git.files, false, "w/.git/worktrees/near");

    cleanup(freep) char *settings = git_settings_for(&before.git);
    setenv("GIT_CONFIG_PARAMETERS", settings, true);
    /* Git must neither prune it nor take its lock. */
    shell(GIT "rm -r away; touch w/.git/worktrees/away/HEAD.lock; touch -d 2001-01-01 w/.git/worktrees/away/*; "
              "g -C w gc; test -e w/.git/worktrees/away/HEAD");
}

Test(survey, a_config_that_names_too_much_is_cut_short) {
    shell(GIT "new w; { echo [core]; seq -f hooksPath=h%g 5000; } >>w/.git/config");
    start_in("w");
    cr_expect(before.git.is_cut_short);
    cr_expect_lt(HASH_COUNT(before.git.files), 100);
}

Test(survey, finds_the_scripts_that_a_config_names) {
    shell(GIT "new w; cd w; g config core.fsmonitor ./tools/watch; g config filter.x.clean 'python3 clean.py data/a'; "
              "g config alias.a '!scripts/a b/c'; g config alias.b 'add docs/b'; g config core.editor vi; "
              "g config --global core.pager '~/pager -R'");
    start_in("w");
    expect_each(before.git.files, true, "w/tools/watch w/clean.py w/scripts/a home/pager");
    expect_each(before.git.files, false, "w/data/a w/b/c w/docs/b w/vi");
}

Test(survey, names_commands_left_in_a_rebase_and_closed_directories) {
    cleanup(survey_release) struct survey after = {.git.is_after_run = true};

    shell(GIT "new w; new w/plain; mkdir w/closed; sleep 0.05");
    start_in("w");
    clock_gettime(CLOCK_REALTIME_COARSE, &after.since);
    shell("cd w; mkdir .git/rebase-merge plain/.git/rebase-merge; chmod 111 closed; "
          "printf 'pick 1\\n x id\\n' >.git/rebase-merge/git-rebase-todo; "
          "printf 'pick 1\\n# x, exec\\n' >plain/.git/rebase-merge/git-rebase-todo");
    after.deadline = clock_boot() + MINUTE;
    take(&after, SIZE_MAX);

    cleanup(found_release) struct found_file *files = survey_list_new(&after, &before);
    expect_each(files, true, "w/.git/rebase-merge/git-rebase-todo");
    expect_each(files, false, "w/plain/.git/rebase-merge/git-rebase-todo");
    expect_each(files, access("w/closed", R_OK) < 0, "w/closed");
    chmod("w/closed", 0700);
}

Test(survey, git_pulls_and_pushes_without_writing_its_config) {
    shell(GIT
          "new o; g -C o branch packed; g clone o w; g -C o branch new/loose; g -C o branch \"it's\"; g -C w fetch");
    start_in("w");

    cleanup(freep) char *settings = git_settings_for(&before.git);
    setenv("GIT_CONFIG_PARAMETERS", settings, true);
    shell(GIT
          "touch w/.git/config.lock; g -C w pull; test $(git -C w config --get-regexp 'merge$' refs | wc -l) = 3; "
          "for b in packed new/loose; do g -C w checkout $b; g -C o checkout $b; g -C o commit --allow-empty -m $b; "
          "g -C w pull; test $(git -C w log -1 --format=%s) = $b; g -C o checkout --detach; "
          "g -C w commit --allow-empty -m 3; g -C w push -u origin $b; g -C w pull; done");
}
