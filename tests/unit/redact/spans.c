#include "redact/spans.h"

#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

/* The text with a # for each byte that is in a span. */
static char *covered(const char *source, const char *text) {
    cleanup(freep) char *error = NULL;
    struct redact_pattern *pattern = redact_pattern_new("own", source, &error);
    cleanup(redaction_release) struct redaction redaction = {0};
    cleanup(spans_release) struct spans spans = {0};
    char *copy = text_copy(text);

    redaction_add(&redaction, pattern);
    redaction_find(&redaction, text, strlen(text), &spans);
    for (size_t i = 0; i < spans.count; i++) {
        cr_assert_str_eq(spans.list[i].kind, "own");
        memset(copy + spans.list[i].start, '#', spans.list[i].end - spans.list[i].start);
    }
    redact_pattern_free(pattern);
    return copy;
}

Test(redact_spans, they_are_exact_unless_a_border_is_in_doubt) {
    static const char *const cases[][2] = {
        {"nothing", "nothing"},
        {"<a>", "###"},
        {"<a>,<b>,<c> [masked:own] <[>", "###,###,### [masked:own] ###"},
        {"a<b><c>d<e>", "a######d###"},
        {"x <a,b>,<c> y <d>", "x ######### y ###"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup(freep) char *found = covered("<.*?>", cases[i][0]);

        cr_expect_str_eq(found, cases[i][1], "%s", found);
    }
}

Test(redact_spans, no_byte_of_a_secret_is_ever_outside_them) {
    for (unsigned seed = 0; seed < 5000; seed++) {
        char text[24] = "";

        srandom(seed);
        for (size_t i = 0; i + 1 < sizeof(text); i++)
            text[i] = "<>a,"[random() % 4];

        cleanup(freep) char *found = covered("<.*?>", text);
        for (const char *start = text, *end; (start = strchr(start, '<')) && (end = strchr(start, '>')); start = end)
            cr_assert_geq(strspn(found + (start - text), "#"), (size_t)(end + 1 - start), "%s: %s", text, found);
    }
}
