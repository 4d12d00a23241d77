#include "record/filter.h"

#include <criterion/criterion.h>

#include "base/clock.h"
#include "base/memory.h"

/* `json` is written with single quotes. */
static bool keeps(struct filter filter, const char *json) {
    scoped_entry entry = entry_of(must(json_tokener_parse(json)));

    return filter_keeps(&filter, &entry);
}

Test(filter, agents_by_name_workload_workspace_and_incident) {
    const char *decision = "{'workspace':'w','workload':'coder','agent':'coder-2'}";
    const char *incident = "{'workspace':'w','agents':[null,'a','b']}";

    cr_expect(keeps((struct filter){.agent = "coder"}, decision));
    cr_expect(keeps((struct filter){.agent = "w/coder-2"}, decision));
    cr_expect(keeps((struct filter){.agent = "w/b"}, incident));
    cr_expect_not(keeps((struct filter){.agent = "code"}, decision));
    cr_expect_not(keeps((struct filter){.agent = "other/coder"}, decision));
    cr_expect_not(keeps((struct filter){.agent = "w"}, incident));
    cr_expect_not(keeps((struct filter){.agent = "a"}, "{'type':'daemon'}"));
}

Test(filter, refusals_and_times) {
    struct filter filter = {.denied = true, .since = DAY};

    cr_expect(keeps(filter, "{'time':'1970-01-02T00:00:00.000000Z','type':'decision','verdict':'deny'}"));
    cr_expect_not(keeps(filter, "{'time':'1970-01-01T23:59:59.999999Z','type':'decision','verdict':'deny'}"));
    cr_expect_not(keeps(filter, "{'time':'1970-01-03T00:00:00.000000Z','type':'decision','verdict':'allow'}"));
    cr_expect_not(keeps(filter, "{'time':'1970-01-03T00:00:00.000000Z','type':'tier'}"));
    cr_expect(keeps((struct filter){0}, "{}"));
}

static uint64_t since(const char *text) {
    uint64_t wall = 1;

    cr_assert_eq(since_parse(text, 9 * DAY, &wall), 0, "%s", text);
    return wall;
}

Test(filter, since_takes_durations_dates_and_times) {
    setenv("TZ", "EAST-2", true);
    cr_expect_eq(since("10m"), 9 * DAY - 10 * MINUTE);
    cr_expect_eq(since("30d"), 0);
    cr_expect_eq(since("1970-01-02"), DAY - 2 * HOUR);
    cr_expect_eq(since("1970-01-02 09:30"), DAY + 7 * HOUR + 30 * MINUTE);
    cr_expect_eq(since("1970-01-02T00:00:01.25Z"), DAY + 1250 * MILLISECOND);
    cr_expect_eq(since("1970-01-02t00:00:00z"), DAY);
    cr_expect_eq(since("1970-01-02T00:00:00-05:30"), DAY + 330 * MINUTE);
}

Test(filter, unclear_times_are_refused) {
    static const char *const texts[] = {
        "", "10", "soon", "2026-02-30", "26-03-01", "2026-03-01T", "2026-03-01T25:00", "2026-03-01x", "9999-01-01",
    };
    uint64_t wall;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_lt(since_parse(texts[i], DAY, &wall), 0, "%s", texts[i]);
}
