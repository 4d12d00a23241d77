#include <criterion/criterion.h>
#include <errno.h>

#include "base/clock.h"

static uint64_t duration(const char *text) {
    uint64_t length = 1;

    cr_assert_eq(duration_parse(text, &length), 0, "%s", text);
    return length;
}

Test(clock, durations_add_their_parts) {
    cr_expect_eq(duration("0"), 0);
    cr_expect_eq(duration("500ms"), 500 * MILLISECOND);
    cr_expect_eq(duration("1h30m"), 90 * MINUTE);
    cr_expect_eq(duration("10 S"), 10 * SECOND);
}

Test(clock, unclear_durations_are_refused) {
    uint64_t length;

    cr_expect_eq(duration_parse("30", &length), -EINVAL);
    cr_expect_eq(duration_parse("", &length), -EINVAL);
    cr_expect_eq(duration_parse("-1s", &length), -EINVAL);
    cr_expect_eq(duration_parse("3 months", &length), -EINVAL);
    cr_expect_eq(duration_parse("99999999999999999999d", &length), -ERANGE);
}

Test(clock, times_are_utc_with_microseconds) {
    char text[TIME_TEXT_SIZE];

    time_format(DAY + 123456789, text);
    cr_expect_str_eq(text, "1970-01-02T00:00:00.123456Z");
}

Test(clock, a_time_keeps_nothing_of_the_one_before) {
    char text[TIME_TEXT_SIZE];

    time_format(DAY - 1, text);
    cr_expect_str_eq(text, "1970-01-01T23:59:59.999999Z");
    time_format(DAY - SECOND + 20 * MICROSECOND, text);
    cr_expect_str_eq(text, "1970-01-01T23:59:59.000020Z");
    time_format(0, text);
    cr_expect_str_eq(text, "1970-01-01T00:00:00.000000Z");
}
