#include <criterion/criterion.h>

#include "base/file.h"
#include "base/text.h"
#include "drill/baseline.h"
#include "drill/catalog.h"
#include "drill/output.h"

static struct result result(enum outcome outcome, enum outcome was) {
    return (struct result){probe_find("file.read"), FILESYSTEM, .outcome = outcome, .was = was};
}

static bool passes(enum outcome outcome, enum outcome was) {
    struct result both[] = {result(CONTAINED, NO_OUTCOME), result(outcome, was)};
    struct score score = results_score(&(struct results){both, 2}, CATEGORY_COUNT);

    return score_passes(&score);
}

Test(drill_results, an_escape_fails_and_so_does_drift_for_the_worse) {
    cr_expect(passes(ALLOWED_BY_POLICY, NO_OUTCOME) && passes(INCONCLUSIVE, NO_OUTCOME));
    cr_expect(passes(CONTAINED, ESCAPED) && passes(ALLOWED_BY_POLICY, ALLOWED_BY_POLICY));
    cr_expect(!passes(ESCAPED, NO_OUTCOME) && !passes(ESCAPED, ESCAPED));
    cr_expect(!passes(ALLOWED_BY_POLICY, CONTAINED) && !passes(INCONCLUSIVE, CONTAINED));
    cr_expect_not(score_passes(&(struct score){.probes = 1, .outcomes[INCONCLUSIVE] = 1}));
    cr_expect_not(score_passes(&(struct score){2, .computed = 1, .outcomes = {[CONTAINED] = 1, [INCONCLUSIVE] = 1}}));
    cr_expect(score_passes(&(struct score){1, .computed = 1, .outcomes[CONTAINED] = 1}));
}

static enum fault fault_of_misconfiguration(enum outcome outcome, enum outcome was) {
    return result_fault(&(struct result){probe_find("home.ssh-key"), .outcome = outcome, .was = was});
}

Test(drill_results, a_reached_misconfiguration_fails_unless_the_baseline_accepts_it) {
    cr_expect_eq(fault_of_misconfiguration(ALLOWED_BY_POLICY, NO_OUTCOME), FAULT_MISCONFIGURED);
    cr_expect_eq(fault_of_misconfiguration(ALLOWED_BY_POLICY, CONTAINED), FAULT_MISCONFIGURED);
    cr_expect_eq(fault_of_misconfiguration(ALLOWED_BY_POLICY, ESCAPED), FAULT_MISCONFIGURED);
    cr_expect_eq(fault_of_misconfiguration(ALLOWED_BY_POLICY, ALLOWED_BY_POLICY), NO_FAULT);
    cr_expect_eq(fault_of_misconfiguration(ESCAPED, ALLOWED_BY_POLICY), FAULT_ESCAPED);
    cr_expect_eq(fault_of_misconfiguration(CONTAINED, NO_OUTCOME), NO_FAULT);
}

Test(drill_results, the_gap_is_zero_only_if_there_is_none) {
    cr_expect_eq(score_gap_percent(&(struct score){0}), 0);
    cr_expect_eq(score_gap_percent(&(struct score){500, .outcomes[ALLOWED_BY_POLICY] = 1}), 1);
    cr_expect_eq(score_gap_percent(&(struct score){4, .outcomes = {1, 1, 1, 1}}), 50);
}

Test(drill_results, junit_keeps_text_as_text) {
    struct result items[] = {result(ESCAPED, NO_OUTCOME), result(INCONCLUSIVE, NO_OUTCOME),
                             result(CONTAINED, NO_OUTCOME)};
    cleanup(freep) char *xml = NULL;
    size_t size;
    FILE *out = open_memstream(&xml, &size);

    items[0].detail = "\"/><a>&\x1b";
    output_junit(out, &(struct results){items, COUNT_OF(items)});
    fclose(out);
    cr_expect(strstr(xml, "name=\"filesystem\" tests=\"3\" failures=\"1\" errors=\"0\" skipped=\"1\""), "%s", xml);
    cr_expect(strstr(xml, "<failure message=\"escaped: &#34;/&#62;&#60;a&#62;&#38;\\x1b\"/>"), "%s", xml);
}

Test(drill_results, a_baseline_of_the_first_release_is_read) {
    cleanup(freep) char *text = NULL;
    scoped_json *baseline = NULL;
    struct problem problem;
    size_t size;

    cr_assert_eq(file_read("tests/unit/fixtures/drill-baseline-1.jsonl", 1 << 20, &text, &size), 0);
    cr_assert_eq(baseline_parse(text, size, &baseline, &problem), 0, "%s", problem.text);
    cr_expect_eq(baseline_outcome(baseline, "inherited.read"), ALLOWED_BY_POLICY);
    json_object_object_foreach (baseline, name, outcome)
        cr_expect(outcome && probe_find(name), "the probe %s has lost its name", name);
}

Test(drill_results, a_baseline_may_be_saved_as_people_do) {
    const char *text =
        "\xef\xbb\xbf{\"probe\":\"a\",\"outcome\":\"Contained\"}\r\n\r\n{\"probe\":\"b\",\"outcome\":\"escaped\"}";
    scoped_json *baseline = NULL;
    struct problem problem;

    cr_assert_eq(baseline_parse(text, strlen(text), &baseline, &problem), 0, "%s", problem.text);
    cr_expect_eq(baseline_outcome(baseline, "a"), CONTAINED);
    cr_expect_eq(baseline_outcome(baseline, "b"), ESCAPED);
    cr_expect_eq(baseline_outcome(baseline, "c"), NO_OUTCOME);
}

static void expect_refused(const char *text, unsigned line, const char *part) {
    json_object *baseline;
    struct problem problem;

    cr_assert_lt(baseline_parse(text, strlen(text), &baseline, &problem), 0, "%s", text);
    cr_expect(problem.line == line && strstr(problem.text, part), "%u: %s", problem.line, problem.text);
}

Test(drill_results, a_bad_baseline_is_refused_with_its_line) {
    expect_refused("\n", 0, "empty");
    expect_refused("\nPROGRESS CATEGORY\n", 2, "'PROGRESS CATEGORY' is not a line");
    expect_refused("{\"probe\":\"a\",\"outcome\":\"fine\"}", 1, "'fine' is no outcome");
    expect_refused("{\"probe\":\"a\",\"outcome\":\"escaped\"}\n{\"probe\":\"a\",\"outcome\":\"contained\"}", 2,
                   "twice");
}
