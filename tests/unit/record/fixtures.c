/* A record as the first release wrote it. */

#include <criterion/criterion.h>

#include "base/memory.h"
#include "record/describe.h"
#include "record/reader.h"
#include "record/scratch.h"
#include "record/verify_all.h"

#define FIXTURE_LINES 19

static void enter(void) {
    cleanup(freep) char *fixture = realpath("tests/unit/fixtures/record-1.jsonl", NULL);

    cr_assert_not_null(fixture, "run the tests from the top of the checkout");
    cleanup(freep) char *script = format("mkdir " SCRATCH " && cat '%s' >" SEGMENT_1, fixture);
    scratch_enter();
    shell(script);
}

TestSuite(record_fixtures, .init = enter, .fini = scratch_leave);

Test(record_fixtures, version_1_verifies_and_goes_on) {
    struct chain end;

    cr_assert_eq(record_verify(SCRATCH, &end), 0);
    cr_expect_eq(end.seq, FIXTURE_LINES);

    cleanup(record_closep) struct record *record = scratch_open();
    scratch_add(record, 1);
    cr_assert_eq(record_flush(record), 0);
    cr_assert_eq(record_verify(SCRATCH, &end), 0);
    cr_expect_eq(end.seq, FIXTURE_LINES + 1);
}

Test(record_fixtures, version_1_is_read_whole) {
    cleanup(reader_closep) struct reader *reader = NULL;
    struct line line;
    int count = 0, refusals = 0;

    cr_assert_eq(reader_open(SCRATCH, (struct filter){0}, &reader), 0);
    for (; reader_next(reader, &line) == 1; count++) {
        scoped_entry parsed = entry_parse(line);

        cr_assert_not_null(parsed.json);
        cleanup(freep) char *text = record_describe(&parsed);
        refusals += strstr(text, "10.99.6.1:80") != NULL;
    }
    cr_expect_eq(count, FIXTURE_LINES);
    cr_expect_eq(refusals, 2, "the refusal, and the drop that it caused");
}
