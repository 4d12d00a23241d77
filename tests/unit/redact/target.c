#include "redact/target.h"

#include <criterion/criterion.h>
#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"

static void expect_path(const char *path, const char *expected) {
    cleanup(freep) char *masked = redact_path(path, NULL);

    cr_expect_str_eq(masked ?: "as it is", expected ?: "as it is", "%s gave %s", path, masked);
}

static void expect_name(const char *given, const char *expected) {
    cleanup(freep) char *name = text_copy(given);

    for (char *at = name; *at; at++)
        *at = tolower(*at);
    cleanup(freep) char *masked = redact_host_name(name, NULL);
    cr_expect_str_eq(masked ?: "as it is", expected ?: "as it is", "%s gave %s", name, masked);
}

/* The keys are put together here, so that no scanner takes this file for a leak. */
Test(redact_target, keys_are_known_in_paths_and_in_lower_case_names) {
    static const struct {
        const char *start, *kind;
        int digits;
    } keys[] = {
        {"AKIA", "aws-key", 16},      {"ASIAABCDEFGHIJKLMNO", "aws-key", 1},
        {"ABSK", "aws-key", 56},      {"ghp_", "github-token", 36},
        {"AIza", "google-key", 35},   {"AQ.", "google-key", 50},
        {"ya29.", "google-key", 40},  {"GOCSPX-", "google-key", 28},
        {"sk-", "openai-key", 48},    {"sk-ant-api03-", "anthropic-key", 50},
        {"xoxb-", "slack-token", 11}, {"eyJhbGciOiJub25lIn0.e30.", "jwt", 43},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cleanup(freep) char *key = format("%s%0*d", keys[i].start, keys[i].digits, 7);
        cleanup(freep) char *path = format("/srv/a.%s", key), *name = format("a.%s.example.com", key);
        cleanup(freep) char *masked_path = format("/srv/a.[masked:%s]", keys[i].kind);
        cleanup(freep) char *masked_name = format("a.[masked:%s].example.com", keys[i].kind);

        expect_path(path, masked_path);
        expect_name(name, masked_name);
    }
}

Test(redact_target, the_shortest_key_is_found_at_the_end) {
    expect_path("/eyJ01234567.a.", "/[masked:jwt]");
}

Test(redact_target, a_word_that_begins_like_a_key_hides_none) {
    cleanup(freep) char *path = format("/src/github.com/agithub_pat_/.git/github_pat_%082d", 7);

    for (int repeat = 0; repeat < 2; repeat++)
        expect_path(path, "/src/github.com/agithub_pat_/.git/[masked:github-token]");
}

Test(redact_target, a_long_key_is_followed_through_its_labels) {
    cleanup(freep) char *name = format("sk-ant-api03-%050d.%045d.in.example.co.uk", 1, 2);

    expect_name(name, "[masked:anthropic-key].in.example.co.uk");
}

Test(redact_target, a_value_after_its_name_ends_with_the_component) {
    expect_path("/srv/index.html?a=1&access_token=b&sig=c/d",
                "/srv/index.html?a=1&access_token=[masked:secret]&sig=[masked:secret]/d");
    expect_path("/srv/API_KEY=a b/c", "/srv/API_KEY=[masked:secret]/c");
    expect_path("/srv/https:/ann:b@example.com/c", "/srv/https:/ann:[masked:password]@example.com/c");
}

Test(redact_target, ordinary_targets_are_left_alone) {
    static const char *const paths[] = {
        "",
        "/run/secrets/token",
        "/home/ann/.aws/credentials",
        "/data/partition_key=7/year=2026/part-0.parquet",
        "/src/node_modules/@types/node/npm_config.js",
        "/src/.git/objects/3f/0123456789abcdef0123456789abcdef012345",
        "/src/task-0123456789abcdef0123456789abcdef/FAQ.frequently-asked-questions-and-answers",
        "/notes/--password reset/mysql -pretty",
        "unix:@/tmp/dbus-0123456789",
    };
    static const char *const names[] = {
        "api.anthropic.com",
        "asiapacificresources.com",
        "asiasoutheast1docker.example.com",
        "eyjafjallajokull.example.is",
        "faq.a-load-balancer-with-a-long-name-0123456789.example.com",
        "token.actions.githubusercontent.com",
    };

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        expect_path(paths[i], NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_name(names[i], NULL);
}
