/* Plain directories stand in for the layers, since marking whiteouts and redirects takes root. */

#include <criterion/criterion.h>
#include <fcntl.h>

#include "base/memory.h"
#include "record/scratch.h"
#include "stage/layers.h"
#include "stage/patch.h"
#include "stage/review.h"

TestSuite(review, .init = scratch_enter, .fini = scratch_leave);

/* Each argument is a script, for the real directory before and after the stage began, and for the upper layer. */
static char *review(const char *before, const char *staged, const char *meanwhile, bool as_json) {
    cleanup(layers_release) struct layers layers = {0};
    cleanup(changes_release) struct changes changes = {0};
    cleanup(freep) char *first = format("umask 22; mkdir real upper; (cd real; %s); cd upper; %s", before, staged);
    cleanup(freep) char *later = format("cd real; %s", meanwhile);
    char *text;
    size_t size;

    shell(first);
    layers.real = open("real", O_RDONLY), layers.upper = open("upper", O_RDONLY);
    cr_assert_eq(tree_scan(layers.real, "real", &layers.baseline) ?: tree_scan(layers.upper, "upper", &layers.staged),
                 0);
    shell(later);
    cr_assert_eq(changes_find(&layers, &changes), 0);
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; i < changes.count; i++) {
        (as_json ? review_print_json : review_print_line)(out, &layers, &changes.items[i]);
        cr_assert(as_json || patch_print(out, &layers, &changes.items[i]) == 0);
    }
    fclose(out);
    return text;
}

#define ODD_FILE "printf 'x\\ry\\033[2J\\tz\\n' >\"$(printf 'a\\n\\033\\377')\""

Test(review, names_and_contents_stay_text) {
    cleanup(freep) char *text = review(":", ODD_FILE, ":", false);

    cr_expect_str_eq(text, "added     a\\x0a\\x1b\\xff\n--- /dev/null\n+++ a\\x0a\\x1b\\xff\n@@ -0,0 +1,1 @@\n"
                           "+x\\x0dy\\x1b[2J\tz\n");
}

Test(review, changed_lines_are_shown_and_binary_files_named) {
    cleanup(freep) char *text =
        review("echo old >a", "printf 'new\\033\\n' >a; printf '\\0' >b; printf '1\\n2' >c", ":", false);

    cr_expect_str_eq(text,
                     "modified  a\n--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new\\x1b\n"
                     "added     b\nBinary files /dev/null and b differ\n"
                     "added     c\n--- /dev/null\n+++ c\n@@ -0,0 +1,2 @@\n+1\n+2\n\\ No newline at end of file\n");
}

Test(review, json_holds_any_name) {
    cleanup(freep) char *text = review(":", ODD_FILE, ":", true);
    scoped_json *change = json_parse_object(text, strlen(text));

    cr_assert_not_null(change);
    cr_expect_str_eq(json_text(change, "path"), "a\n\033\xef\xbf\xbd"
                                                "ff");
    cr_expect_str_eq(json_text(change, "change"), "added");
}

Test(review, a_copy_up_is_no_change_and_nor_is_what_both_did_alike) {
    cleanup(freep) char *text = review("echo 1 >a; echo 1 >b", "echo 1 >a; echo 22 >b", "echo 22 >b", false);

    cr_expect_str_empty(text);
}

Test(review, only_what_both_touched_conflicts) {
    cleanup(freep) char *text =
        review("ln -s 1 a; ln -s 1 b; ln -s 1 c", "ln -s 2 a; ln -s 2 b", "ln -sf 333 b; rm c", false);

    cr_expect_str_eq(text, "modified  a  [link to 2]\nmodified  b  [link to 2]  CONFLICT: changed meanwhile\n");
}

Test(review, nothing_is_added_to_a_directory_that_took_anothers_place) {
    cleanup(freep) char *text = review("mkdir a b other", "mkdir a b; ln -s x a; ln -s x b", "mv -T other b", false);

    cr_expect_str_eq(text, "added     a/x  [link to x]\n"
                           "added     b/x  [link to x]  CONFLICT: its directory was removed or replaced meanwhile\n");
}

Test(review, links_that_may_lead_outside_are_marked) {
    cleanup(freep) char *text =
        review("mkdir d", "mkdir d; ln -s ../x d/a; ln -s ../../x d/b; ln -s a/../x d/c", ":", false);

    cr_expect_str_eq(text, "added     d/a  [link to ../x]\nadded     d/b  [link to ../../x]  [leads-outside]\n"
                           "added     d/c  [link to a/../x]  [leads-outside]\n");
}

Test(review, files_that_something_outside_runs_are_marked) {
    cleanup(freep) char *text =
        review(":", "mkdir -p a/.git/hooks; touch .envrc a/.git/HEAD a/.git/hooks/update a/.git/hooks/update.sample",
               ":", false);

    cr_expect_not_null(strstr(text, "added     .envrc  [runs-outside]\n"), "%s", text);
    cr_expect_not_null(strstr(text, "added     a/.git/hooks/update  [runs-outside]\n"));
    cr_expect_not_null(strstr(text, "added     a/.git/hooks/update.sample\n"));
    cr_expect_not_null(strstr(text, "added     a/.git/HEAD\n"));
}

Test(review, a_huge_file_is_named_and_not_read) {
    cleanup(freep) char *text = review(":", "truncate -s 100G huge", ":", false);

    cr_expect_str_eq(text, "added     huge\nToo large to show: huge\n");
}
