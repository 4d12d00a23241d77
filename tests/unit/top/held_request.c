#include "top/held_request.h"

#include <criterion/criterion.h>

#include "base/memory.h"

static void put_line(void *out, const char *line) {
    fprintf(out, "%s\n", line);
}

Test(held_request, every_byte_is_shown_and_none_acts) {
    static const char summary_text[] = "{\"method\":\"PUT\",\"path\":\"/a\\u001b\",\"part\":\"YWI=\",\"size\":3}";
    static const char bytes[] = "a: b\r\n\r\none\r\nPath /b\0\033[2J\\x1b \\n \xff\xe2\x80\xae\xc3\xa9";
    scoped_json *summary = json_parse_object(summary_text, strlen(summary_text));
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    held_request_write(summary, bytes, sizeof(bytes) - 1, put_line, out);
    fclose(out);
    cr_expect_str_eq(text, "Method        PUT\nPath          /a\\x1b\n\n| a: b\n| \n| one\\x0d\n"
                           "| Path /b\\x00\\x1b[2J\\x5cx1b \\n \\xff\\xe2\\x80\\xae\xc3\xa9\n");
    cr_expect_not(held_request_is_whole(summary) || held_request_is_whole(NULL));
    json_set_number(summary, "size", 2);
    cr_expect(held_request_is_whole(summary));
}
