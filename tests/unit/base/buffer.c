#include "base/buffer.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"

Test(buffer, a_nul_follows_whatever_is_added) {
    cleanup(buffer_release) struct buffer buffer = {0};

    buffer_add(&buffer, NULL, 0);
    cr_expect_str_eq(buffer.bytes, "");
    buffer_add_text(&buffer, "one");
    buffer_printf(&buffer, " %d", 2);
    cr_expect_str_eq(buffer.bytes, "one 2");
    buffer_drop_front(&buffer, 4);
    cr_expect_str_eq(buffer.bytes, "2");
    cr_expect_eq(buffer.size, 1);
}

Test(buffer, a_read_adds_no_more_than_it_may) {
    cleanup(buffer_release) struct buffer buffer = {0};
    int ends[2];

    cr_assert(pipe(ends) == 0 && write(ends[1], "abcde", 5) == 5 && close(ends[1]) == 0);
    cr_expect_eq(buffer_read(&buffer, ends[0], 3), 3);
    cr_expect_eq(buffer_read(&buffer, ends[0], 3), 2);
    cr_expect_eq(buffer_read(&buffer, ends[0], 3), 0);
    cr_expect_eq(buffer_read(&buffer, -1, 3), -EBADF);
    cr_expect_str_eq(buffer.bytes, "abcde");
    close(ends[0]);
}

static void expect_line(struct line_buffer *lines, const char *expected) {
    size_t size = 0;
    const char *line = line_buffer_take(lines, &size);

    cr_assert_not_null(line);
    cr_expect_str_eq(line, expected);
    cr_expect_eq(size, strlen(expected));
}

Test(line_buffer, a_line_is_taken_once_it_is_whole) {
    cleanup(line_buffer_release) struct line_buffer lines = {0};
    size_t size;

    cr_expect_null(line_buffer_take(&lines, &size));
    buffer_add_text(line_buffer_refill(&lines), "one\n\ntw");
    expect_line(&lines, "one");
    expect_line(&lines, "");
    cr_expect_null(line_buffer_take(&lines, &size));
    buffer_add_text(line_buffer_refill(&lines), "o\nthree\n");
    expect_line(&lines, "two");
    cr_expect_str_eq(line_buffer_refill(&lines)->bytes, "three\n");
    expect_line(&lines, "three");
    cr_expect_eq(line_buffer_refill(&lines)->size, 0);
}
