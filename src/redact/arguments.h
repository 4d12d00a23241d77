#pragma once

#include "redact/known.h"

/* Each argument is a heap string. One that holds a secret is freed, and replaced by a masked one. One thread only. */
void redact_arguments_knowing(char **arguments, size_t count, const struct known_values *known);
