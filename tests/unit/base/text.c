#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

static void expect_printed(const char *text, const char *expected) {
    cleanup(freep) char *printed = text_printable(text);
    cr_expect_str_eq(printed, expected);
}

Test(text, ordinary_text_prints_unchanged) {
    expect_printed("/srv/café/日本語 🙂", "/srv/café/日本語 🙂");
}

Test(text, nothing_printed_steers_a_terminal) {
    expect_printed("a\033[2J\nb", "a\\x1b[2J\\x0ab");
    expect_printed("\xc2\x9b", "\\xc2\\x9b");
    expect_printed("\xe2\x80\xae\xe2\x80\xac", "\\xe2\\x80\\xae\\xe2\\x80\\xac");
}

Test(text, malformed_utf8_prints_as_bytes) {
    expect_printed("\xff", "\\xff");
    expect_printed("\xc0\xaf", "\\xc0\\xaf");
    expect_printed("\xed\xa0\x80", "\\xed\\xa0\\x80");
    expect_printed("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80");
    expect_printed("\xe6\x97", "\\xe6\\x97");
}

Test(text, a_path_lies_within_whole_components_only) {
    cr_expect(path_within("/a/b", "/a"));
    cr_expect(path_within("/a", "/a"));
    cr_expect(path_within("/a", "/"));
    cr_expect_not(path_within("/ab", "/a"));
    cr_expect_not(path_within("/a", "/a/b"));
}

Test(text, numbers_are_put_as_printf_puts_them) {
    uint64_t power = 1;

    for (int digits = 1; digits <= MAX_DIGITS; digits++, power *= 10) {
        for (uint64_t number = power - 1; number <= power; number++) {
            cleanup(freep) char *expected = format("%ju", (uintmax_t)number);
            char text[MAX_DIGITS + 1];

            *text_put_number(text, number) = '\0';
            cr_expect_str_eq(text, expected);
        }
    }
}
