#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "redact/arguments.h"
#include "redact/target.h"
#include "redact/text.h"
#include "redact/variables.h"

static struct known_values known, others;

static void forget(void) {
    known_release(&known);
    known_release(&others);
}

TestSuite(redact_known, .fini = forget);

static void expect_text(const char *text, const char *expected) {
    cleanup(freep) char *masked = redact_text_knowing(text, &known);

    cr_expect_str_eq(masked ?: text, expected ?: text, "%s gave %s", text, masked);
}

Test(redact_known, a_variable_is_masked_unless_it_is_a_setting) {
    static const struct {
        const char *name, *value;
        enum secrecy secrecy;
    } variables[] = {
        {"THING", "q7Zp2LmX9vRt", SECRECY_FULL},
        {"THING", "3f2a9c0d41be", SECRECY_FULL},
        {"THING", "/Q7zp2LmX9vRtq7Zp2LmX9/vRtq7Zp2LmX9vRtq7", SECRECY_FULL},
        {"DB_PASSWORD", "hunter", SECRECY_FULL},
        {"PASS", "correct-horse", SECRECY_FULL},
        {"AWS_REGION", "us-east-1", SECRECY_DOUBTFUL},
        {"DB_HOST", "db.c9akciq32xyz.example.com", SECRECY_DOUBTFUL},
        {"MODEL_URL", "http://model:8080/v1", SECRECY_DOUBTFUL},
        {"NODE_ENV", "production", SECRECY_NONE},
        {"BUILD", "a1b2c3d", SECRECY_NONE},
        {"THING", "Shop-A1b2c3", SECRECY_NONE},
        {"API_KEY", "none", SECRECY_NONE},
        {"API_KEY", "", SECRECY_NONE},
        {"PATH", "/opt/x1y2z3/bin:/usr/bin", SECRECY_NONE},
        {"GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/a.json", SECRECY_NONE},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        cleanup(freep) char *given = format("/a/%s/b", variables[i].value), *argument = text_copy(given);
        cleanup(freep) char *masked = format("/a/[masked:$%s]/b", variables[i].name);

        known_add_variable(&known, variables[i].name, variables[i].value, "/src/shop-a1b2c3");
        redact_arguments_knowing(&argument, 1, &known);
        cleanup(freep) char *path = redact_path(given, &known);
        cr_expect_str_eq(argument, variables[i].secrecy == SECRECY_NONE ? given : masked, "%s", given);
        cr_expect_str_eq(path ?: given, variables[i].secrecy == SECRECY_FULL ? masked : given, "%s", given);
        forget();
    }
}

Test(redact_known, the_password_of_a_url_counts_by_itself) {
    known_add_variable(&known, "DATABASE_URL", "postgres://ann:swordfish@db/shop", "");
    known_add_variable(&known, "OTHER_URL", "postgres://ann:postgres@db/shop", "destinations: [postgres:5432]");
    expect_text("postgres", NULL);
    expect_text("tool postgres://ann:swordfish@db/shop", "tool [masked:$DATABASE_URL]");
    expect_text("tool swordfish db", "tool [masked:$DATABASE_URL] db");
}

Test(redact_known, a_value_is_found_in_lower_case_and_across_labels) {
    known_add(&others, "credential", "Q7zp2LmX9vRt", SECRECY_FULL);
    known.also = &others;

    cleanup(freep) char *name = redact_host_name("a.q7zp2l.mx9vrt.example.com", &known);
    cr_expect_str_eq(name, "a.[masked:credential].example.com");
    expect_text("Q7zp2LmX9vRt", "[masked:credential]");
    expect_text("Q7zp2LmX9vR Q7zp2L.mX9vR", NULL);
}

Test(redact_known, only_a_long_value_counts_within_a_word) {
    known_add(&known, "short", "postgres", SECRECY_FULL);
    known_add(&known, "long", "Q7zp2LmX9vRt", SECRECY_FULL);
    expect_text("postgresql mypostgres (postgres) aQ7zp2LmX9vRtb",
                "postgresql mypostgres ([masked:short]) a[masked:long]b");
}

Test(redact_known, one_mask_does_not_hide_a_secret_from_another_search) {
    known_add(&known, "a", "password", SECRECY_FULL);
    known_add(&known, "b", "first;second", SECRECY_FULL);
    expect_text("--password other", "--[masked:a] [masked:secret]");
    expect_text("TOKEN=first;second ls", "TOKEN=[masked:secret] ls");
}

Test(redact_known, a_value_is_found_when_it_is_escaped) {
    static const char *const cases[][3] = {
        /* the value, the text, what is left */
        {"s3cr3t+pa/ss==", "?q=s3cr3t%2Bpa%2fss%3D%3D&a", "?q=[masked:a]&a"},
        {"s3cr3t+pa/ss==", "[\"s3cr3t+pa\\/ss\\u003d\\u003D\"]", "[\"[masked:a]\"]"},
        {"s3cr3t+pa/ss==", "s3cr3t%2Cpa%2Fss%3D%3D s3cr3t%2Bpa%2Fss%3D%3"},
        {"/s3cr3t", "%2Fs3cr3t \\/s3cr3t", "[masked:a] [masked:a]"},
        {"a\"b\\c\nd$e", "a\\\"b\\\\c\\nd\\$e", "[masked:a]"},
        {"open sesame", "q=open+sesame", "q=[masked:a]"},
        {"a%25b\\\\c", "a%25b\\\\c a%2525b%5C%5Cc", "[masked:a] [masked:a]"},
        {"hunter2", "a%20hunter2\\nhunter2\\u003dhunter2", "a%20[masked:a]\\n[masked:a]\\u003d[masked:a]"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++, forget()) {
        known_add(&known, "a", cases[i][0], SECRECY_FULL);
        expect_text(cases[i][1], cases[i][2]);
    }
}
