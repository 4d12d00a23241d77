#include "redact/text.h"

#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "redact/prefilter.h"

static void expect_masked(const char *text, const char *expected) {
    cleanup(freep) char *masked = redact_text(text, strlen(text), NULL);

    cr_expect_str_eq(masked ?: "nothing masked", expected, "%s gave %s", text, masked);
    cr_expect(!masked || prefilter_may_mask(text), "src/redact/prefilter.c would let an argument pass: %s", text);
}

/* The keys are put together here, so that no scanner takes this file for a leak. */
Test(redact_text, keys_are_known_by_their_shape) {
    static const struct {
        const char *start, *kind;
        int digits;
    } keys[] = {
        {"AKIA", "aws-key", 16},      {"ghp_", "github-token", 36},      {"github_pat_", "github-token", 82},
        {"sk-", "openai-key", 48},    {"sk-proj-a_", "openai-key", 100}, {"sk-ant-api03-", "anthropic-key", 95},
        {"xoxb-", "slack-token", 40}, {"AIza", "google-key", 35},        {"eyJhbGciOiJub25lIn0.e30.", "jwt", 43},
        {"AQ.Ab8", "google-key", 47}, {"ABSKQmVk", "aws-key", 124},      {"bedrock-api-key-", "aws-key", 200},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cleanup(freep) char *text = format("echo %s%0*d | tool", keys[i].start, keys[i].digits, 7);
        cleanup(freep) char *expected = format("echo [masked:%s] | tool", keys[i].kind);
        expect_masked(text, expected);
    }
    expect_masked("a -----BEGIN EC PRIVATE KEY-----\nAA\n-----END EC PRIVATE KEY----- b", "a [masked:private-key] b");
    expect_masked("-----BEGIN PRIVATE KEY-----\ncut sho", "[masked:private-key]");
}

Test(redact_text, values_are_known_by_their_name) {
    expect_masked("A=1 DB_PASSWORD_PROD='a b' run; MYSQL_PWD=c\\ d;ls",
                  "A=1 DB_PASSWORD_PROD=[masked:secret] run; MYSQL_PWD=[masked:secret];ls");
    expect_masked("tool --api-key \"a\\\"b\" --token c -v",
                  "tool --api-key [masked:secret] --token [masked:secret] -v");
    expect_masked("curl -H 'authorization: Basic YQ==' -H \"X-Api-Key: a\" -u ann:b h",
                  "curl -H 'authorization: [masked:authorization]' -H \"X-Api-Key: [masked:secret]\" -u "
                  "ann:[masked:password] h");
    expect_masked("postgres://ann:p@ss@db:5432/a", "postgres://ann:[masked:password]@db:5432/a");
    expect_masked("https://h/?a=1&access_token=b&sig=c&d=2",
                  "https://h/?a=1&access_token=[masked:secret]&sig=[masked:secret]&d=2");
    expect_masked("{\"clientSecret\": \"a\", \"n\": 1}", "{\"clientSecret\": [masked:secret], \"n\": 1}");
    expect_masked("-d \"{\\\"password\\\":\\\"a b\\\"}\"", "-d \"{\\\"password\\\":[masked:secret]}\"");
}

Test(redact_text, ordinary_text_is_left_alone) {
    static const char *const texts[] = {
        "",
        "PWD=/a OLDPWD=/b make -j2 CFLAGS='-O2 -g'",
        "git commit --author=ann -m 'token: handle expiry'",
        "llm --max-tokens 100 --token-file /a --password-stdin --no-password db",
        "https://example.com:8443/a@b?page=2 ssh://git@example.com/a",
        "pip install sk-learn-extras-for-everybody task-0123456789abcdef0123456789abcdef",
        "docker run -u 1000:1000 a; if token==1",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_masked(texts[i], "nothing masked");
}

Test(redact_text, any_bytes_pass_through) {
    static const char text[] = "\xff\0TOKEN=\xfe\xc0 \0", expected[] = "\xff\0TOKEN=[masked:secret] \0";
    size_t size;
    cleanup(freep) char *masked = redact_text(text, sizeof(text) - 1, &size);

    cr_assert_eq(size, sizeof(expected) - 1);
    cr_expect_arr_eq(masked, expected, sizeof(expected));
}

/* Quadratic time would take minutes on each. */
Test(redact_text, long_repeats_take_linear_time) {
    static const char *const units[] = {"a",      "-", "eyJ-", "://a:", "token_", "--a",  "token=\"\\",
                                        "token ", ":", "-u1",  "\\a",   "mysql ", "'a' ", "\"'"};
    const size_t size = 1 << 19;
    cleanup(freep) char *text = must(malloc(size));

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        uint64_t start = clock_boot();

        for (size_t at = 0, length = strlen(units[i]); at < size; at++)
            text[at] = units[i][at % length];
        cleanup(freep) char *masked = redact_text(text, size, NULL);
        cr_expect(!masked || !strstr(masked, "unchecked"), "%s", units[i]);
        cr_expect_lt(clock_boot() - start, 5 * SECOND, "%s", units[i]);
    }
}
