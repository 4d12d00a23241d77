#pragma once

#include "cli/command.h"

/* In the order of `--help`, with each family together. Ends with NULL. */
extern const struct command *const commands[];
