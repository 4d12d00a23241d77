#pragma once

/* Runs the policy commands as a person would, in a directory of the test's own. */

#include "cli/command.h"

extern const struct command policy_init_command, policy_check_command, policy_explain_command, policy_suggest_command,
    policy_prompt_command;

/* For a suite's .init and .fini. */
void console_enter(void);
void console_leave(void);

void put_file(const char *name, const char *text);

/* What the last command wrote. */
extern char printed[16384], logged[16384];

int console_run(const struct command *command, char **words);
#define agentmon(command, ...) console_run(&policy_##command##_command, (char *[]){#command, __VA_ARGS__, NULL})

#define expect_in(text, words) cr_expect_not_null(strstr(text, words), "wanted \"%s\" in:\n%s", words, text)
