#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "record/scratch.h"
#include "stage/stage.h"

static struct stage *stage;

static void copy_fixture(void) {
    cleanup(freep) char *fixture = realpath("tests/unit/fixtures/stage-1", NULL);
    cleanup(freep) char *script = format("cp -r '%s' 1 && cp -r 1 original", fixture);

    cr_redirect_stderr();
    scratch_enter();
    shell(script);
}

static void clean_up(void) {
    stage_closep(&stage);
    scratch_leave();
}

TestSuite(stored_stage, .init = copy_fixture, .fini = clean_up);

Test(stored_stage, version_1_opens_and_is_written_back_alike) {
    cleanup(tree_freep) struct node *baseline = NULL;
    cleanup(changes_release) struct changes plan = {0};

    cr_assert_eq(stage_open(".", "1", &stage), 0);
    cr_expect_eq(stage->phase, PHASE_TAKING);
    cr_assert_eq(stage_load_baseline(stage, &baseline), 0);
    cr_expect_eq(tree_find(baseline, "src/100% odd\n\xff")->facts.changed, 1772357000000000002);
    cr_expect_eq(tree_find(baseline, "z")->facts.modified, -1000000000);
    cr_assert_eq(stage_load_plan(stage, &plan), 0);
    cr_assert_eq(plan.count, 3);
    cr_expect_eq(plan.items[0].kind, CHANGE_RENAMED);
    cr_expect_null(plan.items[1].from);
    cr_expect_str_eq(plan.items[1].to, "lib/new");

    cr_assert_eq(stage_save_baseline(stage, baseline) ?: stage_save_plan(stage, &plan) ?: stage_save(stage, stage->phase), 0);
    shell("diff -r original 1");
}

Test(stored_stage, a_newer_version_is_refused) {
    shell("sed -i 's/\"v\":1/\"v\":2/' 1/stage.json");
    cr_expect_eq(stage_open(".", "1", &stage), -EPROTONOSUPPORT);
    expect_logged("a newer agentmon");
}

Test(stored_stage, lists_that_are_cut_or_garbled_are_refused) {
    struct node *baseline;
    struct changes plan;

    shell("sed -i '$d' 1/plan && sed -i 's/^2 /3 /' 1/baseline");
    cr_assert_eq(stage_open(".", "1", &stage), 0);
    cr_expect_eq(stage_load_plan(stage, &plan), -EBADMSG);
    expect_logged("plan: it is damaged");
    cr_expect_eq(stage_load_baseline(stage, &baseline), -EBADMSG);
}

Test(stored_stage, a_tree_too_deep_to_commit_is_still_removed_and_no_link_is_followed) {
    struct node *tree;

    shell("mkdir 1/upper && ln -s ../../original 1/upper/link");
    cleanup(closep) int upper = open("1/upper", O_RDONLY), at = dup(upper);
    for (int depth = 0; depth < 2100; depth++) {
        cleanup(closep) int parent = at;

        cr_assert_eq(mkdirat(parent, "d", 0700), 0);
        at = openat(parent, "d", O_RDONLY);
    }
    cr_expect_eq(tree_scan(upper, "upper", &tree), -ENAMETOOLONG);
    cr_assert_eq(stage_open(".", "1", &stage), 0);
    cr_expect_eq(stage_remove(stage), 0);
    shell("test ! -e 1 && test -e original/plan");
}
