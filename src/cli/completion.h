#pragma once

/* Shell completion. Each script is a few fixed lines that ask the binary, so none can drift from the commands. */

#include "cli/command.h"

/* NULL for a shell that has none. */
const char *completion_script(const char *shell);

/*
 * Lists what the last of `words` could become, one a line, each with a tab and its description. An empty list leaves it
 * to the shell, which offers files. Both arrays end with NULL, and `words` leaves out the program's name.
 */
void completion_list(FILE *out, const struct command *const commands[], char *const words[]);
