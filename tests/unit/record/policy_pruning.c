#include "record/policy_pruning.h"

#include <criterion/criterion.h>

#include "base/text.h"
#include "record/policies.h"
#include "record/scratch.h"

TestSuite(policy_pruning, .init = scratch_enter, .fini = scratch_leave);

static bool is_in_use(void *context, const char *hash) {
    return text_equal(hash, context);
}

/* The lines of scratch_fill are from the second day of 1970. */
Test(policy_pruning, a_text_goes_once_no_line_and_no_agent_has_it) {
    struct policy_total total = {0};

    scratch_fill();
    cleanup(record_closep) struct record *record = scratch_open();
    int directory = record_directory(record);

    shell("cd " SCRATCH "; mkdir " KEPT_POLICIES "; echo '{\"policyHash\":\"kept\"}' > 00000000000000000000.jsonl; "
          "cd " KEPT_POLICIES "; echo text | tee gone kept used > named; touch -d @1 * .");
    uint64_t before = policies_size(directory, &total);

    kept_policy_touch(directory, "named");
    policies_prune(directory, 3, is_in_use, "used");
    shell("[ \"$(echo $(ls " SCRATCH "/" KEPT_POLICIES "))\" = 'kept named used' ]");
    cr_expect_eq(policies_size(directory, &total), before / 4 * 3);
    cr_expect_gt(before, 0);
}
