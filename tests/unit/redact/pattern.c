#include "redact/pattern.h"

#include <criterion/criterion.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

/* The systemd unit denies the JIT, and a pod has it. */
static const char *const engines[] = {"", "(*NO_JIT)"};

static char *apply(const char *engine, const char *source, const char *text) {
    cleanup(freep) char *whole = format("%s%s", engine, source), *error = NULL;
    cleanup(redaction_release) struct redaction redaction = {0};
    struct redact_pattern *pattern = redact_pattern_new("own", whole, &error);

    cr_assert_not_null(pattern, "%s", error);
    redaction_add(&redaction, pattern);

    char *masked = redaction_apply(&redaction, text, strlen(text), NULL);
    redact_pattern_free(pattern);
    return masked ?: text_copy(text);
}

/* If each step scanned all the rest, that would be 500 GB. */
Test(redact_pattern, a_large_text_takes_linear_time) {
    static const char *const sources[] = {"T-\\d{6}", "(?i)t-\\d+", "[S-U]-\\d+", "(*UTF)T-\\d+"};
    const int size = 16 << 20;
    cleanup(freep) char *text = format("%*sT-123456", size, "");

    for (size_t i = 0; i < COUNT_OF(sources) * COUNT_OF(engines); i++) {
        clock_t start = clock();
        cleanup(freep) char *masked = apply(engines[i % 2], sources[i / 2], text);

        cr_assert_eq(strspn(masked, " "), (size_t)size, "%s%s", engines[i % 2], sources[i / 2]);
        cr_expect_str_eq(masked + size, "[masked:own]");
        cr_expect_lt(clock() - start, 3 * CLOCKS_PER_SEC, "%s%s", engines[i % 2], sources[i / 2]);
    }
}

Test(redact_pattern, a_match_may_reach_or_look_far_past_its_step) {
    static const char *const cases[][2] = {
        {"<0+", "[masked:own]>"}, {"<\\d*>", "[masked:own]"}, {"<(?=0+>)0*", "[masked:own]>"},
        {"<0+$", NULL},           {"<(?!0+>)", NULL},         {"<0+\\b(?!>)", NULL},
    };

    for (int digits = 200; digits < 1100; digits += 13) {
        cleanup(freep) char *text = format("%255s<%0*d>", "", digits, 0);

        for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(engines); i++) {
            cleanup(freep) char *masked = apply(engines[i % 2], cases[i / 2][0], text);

            cr_assert_str_eq(masked + 255, cases[i / 2][1] ?: text + 255, "%s, %d digits", cases[i / 2][0], digits);
        }
    }
}
