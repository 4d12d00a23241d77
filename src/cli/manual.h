#pragma once

/* Manual pages, in roff, from the commands' own descriptions. `commands` ends with NULL. */

#include "cli/command.h"

void manual_write_overview(FILE *out, const struct command *const commands[]);
void manual_write_page(FILE *out, const struct command *command);

/* Such as agentmon-log-verify. The caller frees it. */
char *manual_page_name(const struct command *command);
