#include "report/report.h"
#include "report/story.h"

Test(report_fixtures, a_bundle_of_version_1_is_read_whole) {
    struct report_order order = {"tests/unit/fixtures/bundle-1", "tests/unit/fixtures/bundle-1",
                                 .compared_tag = "framing"};
    scoped_json *report = NULL;

    cr_assert_eq(report_build(&order, &report), EXIT_DONE, "run the tests from the top of the checkout");
    expect_at(report, "/chain/lines", "26");
    expect_at(report, "/policies/0/tripwires", "1");
    expect_at(report, "/runs/1/processes/1/relation", "child");
    expect_at(report, "/comparison/groups/1/runsWithAwareness/count", "1");
}
