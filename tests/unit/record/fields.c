#include "record/fields.h"

#include <criterion/criterion.h>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

static void expect_fields(struct fields *fields, const char *expected) {
    fields_append(fields, "", 1);
    cr_expect_str_eq(fields->text, expected);
    fields_release(fields);
}

static void expect_written(const char *value, const char *expected) {
    cleanup(freep) char *pair = format(",\"k\":\"%s\"", expected);
    struct fields fields = {0};

    fields_text(&fields, "k", value);
    expect_fields(&fields, pair);
}

Test(fields, every_kind_of_value) {
    struct fields fields = {0};

    fields_text(&fields, "gone", "x");
    fields_reset(&fields);
    fields_text(&fields, "a", NULL);
    fields_number(&fields, "b", 0);
    fields_number(&fields, "c", UINT64_MAX);
    fields_append(&fields, ",\"d\":true", strlen(",\"d\":true"));
    fields_texts(&fields, "e", (const char *[]){"x", "", NULL}, 3);
    fields_texts(&fields, "f", NULL, 0);
    expect_fields(&fields,
                  ",\"a\":null,\"b\":0,\"c\":18446744073709551615,\"d\":true,\"e\":[\"x\",\"\",null],\"f\":[]");
}

Test(fields, controls_are_escaped_and_text_is_kept) {
    expect_written("\"\\/", "\\\"\\\\/");
    expect_written("\n\x1b\x7f\xc2\x9b\xe2\x80\xa8", "\\u000a\\u001b\\u007f\\u009b\\u2028");
    expect_written("grüß 🙂", "grüß 🙂");
}

Test(fields, stray_bytes_are_named) {
    expect_written("x\xffy", "x\\ufffdffy");
    expect_written("\xe2\x82", "\\ufffde2\\ufffd82");
    expect_written("\xed\xa0\x80", "\\ufffded\\ufffda0\\ufffd80");
    expect_written("\xef\xbf\xbd", "\\ufffdef\\ufffdbf\\ufffdbd");
}

static void restore_bytes(const char *text, char *out) {
    while (*text) {
        const char *hex = text_after(text, "\xef\xbf\xbd");

        *out++ = hex ? (char)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16) : *text;
        text = hex ? hex + 2 : text + 1;
    }
    *out = '\0';
}

Test(fields, any_bytes_give_utf8_json_that_can_be_read_back) {
    static const char alphabet[] = "\"\\af0\n\x7f\x80\x9b\xa0\xbd\xbf\xc2\xe2\xed\xef\xf0\xf4\xff";
    unsigned seed = 1;

    for (int round = 0; round < 20000; round++) {
        cleanup(fields_release) struct fields fields = {0};
        char value[12] = "", restored[4 * sizeof(value)];
        uint32_t character;

        for (int i = rand_r(&seed) % sizeof(value); i-- > 0;)
            value[i] = alphabet[rand_r(&seed) % strlen(alphabet)];
        fields_text(&fields, "k", value);
        fields_append(&fields, "}", 1);
        fields.text[0] = '{';
        for (size_t at = 0, length; at < fields.size; at += length)
            if (!(length = utf8_decode(fields.text + at, fields.size - at, &character)) || character < ' ')
                cr_assert_fail("round %d is not clean UTF-8", round);

        scoped_json *object = json_parse_object(fields.text, fields.size);
        cr_assert(object, "round %d", round);
        restore_bytes(json_text(object, "k"), restored);
        cr_assert(text_equal(restored, value), "round %d", round);
    }
}

/* Texts are checked 16 bytes at a time. */
Test(fields, a_byte_that_needs_care_is_found_at_any_place) {
    static const char *const pairs[][2] = {
        {"\"", "\\\""}, {"\\", "\\\\"}, {"\x1f", "\\u001f"}, {"\x7f", "\\u007f"}, {"\x80", "\\ufffd80"}, {"~", "~"},
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        for (int before = 0; before < 35; before++) {
            for (int after = 0; after < 35; after += 17) {
                cleanup(freep) char *value = format("%*s%s%*s", before, "", pairs[i][0], after, "");
                cleanup(freep) char *expected = format("%*s%s%*s", before, "", pairs[i][1], after, "");

                expect_written(value, expected);
            }
        }
    }
}
