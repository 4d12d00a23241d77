#pragma once

#include <stddef.h>

/* Each argument is a heap string. One that holds a secret is freed, and replaced by a masked one. One thread only. */
void redact_arguments(char **arguments, size_t count);
