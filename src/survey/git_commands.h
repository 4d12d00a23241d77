#pragma once

/* Which files the commands in git's own files would run. */

#include <stdbool.h>

#include "survey/git_config.h"

/* The program or script that a setting has git run, as written, if it gives that by a path. Otherwise NULL. */
char *git_setting_script(const struct git_setting *setting);

/* Whether the steps that remain of a rebase include a command. */
bool git_steps_have_command(const char *steps);
