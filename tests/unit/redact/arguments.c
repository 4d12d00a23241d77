#include "redact/arguments.h"

#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "redact/text.h"

/* Commas part the arguments. */
static void expect_arguments(const char *given, const char *expected) {
    cleanup(freep) char *copy = must(strdup(given)), *joined = NULL;
    char *arguments[16];
    size_t count = 0, size;
    FILE *out = must(open_memstream(&joined, &size));

    for (char *rest = copy; rest;)
        arguments[count++] = must(strdup(strsep(&rest, ",")));
    redact_arguments_knowing(arguments, count, NULL);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%s%s", i ? "," : "", arguments[i]);
        free(arguments[i]);
    }
    fclose(out);
    cr_expect_str_eq(joined, expected ?: given, "gave %s", joined);
}

Test(redact_arguments, a_value_is_masked_to_the_end_of_its_argument) {
    expect_arguments("db,--password,a b'c,-v", "db,--password,[masked:secret],-v");
    expect_arguments("env,API_KEY=a b;c,--env=TOKEN=d e,ls",
                     "env,API_KEY=[masked:secret],--env=TOKEN=[masked:secret],ls");
    expect_arguments("curl,-u,ann:a b,-H,Authorization: Bearer c",
                     "curl,-u,ann:[masked:password],-H,Authorization: [masked:authorization]");
    expect_arguments("aws,set,aws_secret_access_key,a", "aws,set,aws_secret_access_key,[masked:secret]");
}

Test(redact_arguments, a_script_stays_readable) {
    expect_arguments("bash,-lc,TOKEN=a make deploy", "bash,-lc,TOKEN=[masked:secret] make deploy");
}

Test(redact_arguments, ordinary_arguments_are_left_alone) {
    expect_arguments("grep,token,a.c,,-,TOKEN=,sort,--key=2", NULL);
    expect_arguments("gh,--with-token,--hostname,a,--no-password,b", NULL);
    expect_arguments("docker,-u,0:0,-u,https://example.com", NULL);
}

/* Arguments take short cuts past redact_text. For a script, the outcome must be the same. */
Test(redact_arguments, no_short_cut_misses_what_the_search_finds) {
    // clang-format off
    static const char *const pieces[] = {
        "AKIA", "ghp_", "sk-", "sk-ant-", "xoxb-", "AIza", "eyJ", "hf_", "npm_", "glpat-", "hooks.slack.com/services/",
        "--", "-u", "--user", "token", "_key", "_file", "Bearer", "cookie", "?sig", "&code", "-----BEGIN PRIVATE KEY",
        "://", "@", ":", "=", " ", "\t", "\n", "\"", "'", "\\", "/", ".", "_", "a", "\xc1",
        "mysql", " -p", "(", "AQ.", "ABSK", "0123456789", "0123456789ABCDEF", "0123456789abcdef0123456789abcdef01234567",
    };
    // clang-format on
    unsigned short seed[3] = {1};
    unsigned secrets = 0;

    for (int round = 0; round < 100000; round++) {
        char text[512], *end = text;

        for (long count = 1 + nrand48(seed) % 8; count > 0; count--)
            end = stpcpy(end, pieces[nrand48(seed) % COUNT_OF(pieces)]);
        cleanup(freep) char *expected = redact_text(text, end - text, NULL);
        secrets += expected != NULL;
        for (int repeat = 0; repeat < 2; repeat++) {
            char *arguments[] = {must(strdup("-c")), must(strdup(text))};

            redact_arguments_knowing(arguments, 2, NULL);
            if (!text_equal(arguments[1], expected ?: text))
                cr_assert_fail("%s gave %s", text, arguments[1]);
            free(arguments[0]);
            free(arguments[1]);
        }
    }
    cr_expect_gt(secrets, 1000);
}

Test(redact_arguments, a_shape_is_found_at_any_depth_of_a_path) {
    for (int depth = 1; depth < 150; depth++) {
        cleanup(freep) char *given = format("%0*d/AKIA%016d", depth, 0, 7);
        cleanup(freep) char *expected = format("%0*d/[masked:aws-key]", depth, 0);

        expect_arguments(given, expected);
    }
}

Test(redact_arguments, a_word_that_was_harmless_is_masked_where_it_is_not) {
    expect_arguments("db,hunter2,--user-name,ann:b", NULL);
    expect_arguments("db,--password,hunter2,-u,ann:b", "db,--password,[masked:secret],-u,ann:[masked:password]");
}
