#pragma once

/* Writes a record in the test's directory, and reports on it as a person would. */

#include <criterion/criterion.h>

#include "policy/console.h"
#include "report/items.h"

extern const struct command report_command, log_verify_command;

/* For a suite's .init and .fini. */
void story_begin(void);
void story_end(void);

/* Adds a line, a second after the last. The fields are JSON with ' for ". */
void add_line(const char *type, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

/* Starts a run in the workspace `team`, and makes it the one that `of_run` and `decide` are about. */
void start_run(const char *agent, const char *tags);
void of_run(const char *type, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void decide(const char *action, const char *target, const char *verdict, int count);

/* Returns once the lines so far are gzipped. */
void story_close_segment(void);

/* Of the policy that all runs are under. */
extern char *story_policy_hash;

/* Returns the exit code. */
int run_report(char **words);
#define report(...) run_report((char *[]){"report", "--record", "record", __VA_ARGS__, NULL})

/* What the report, which must succeed, wrote. It lasts until the next. */
const char *written(int code);
#define page(...) written(report("-o", "out", __VA_ARGS__))
#define json(...) parse_written(page("--json", __VA_ARGS__))
json_object *parse_written(const char *text);

/* Compares the value at a JSON pointer, as text. */
#define expect_at(object, pointer, expected)                                                                           \
    cr_expect_str_eq(value_at(object, pointer), expected, "%s is %s, not %s", pointer, value_at(object, pointer),      \
                     expected)
const char *value_at(json_object *object, const char *pointer);
