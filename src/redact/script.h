#pragma once

#include "redact/masks.h"

/* Finds the passwords of the shell commands in any `size` bytes, also where they are quoted in others or in JSON. */
void script_find_passwords(const char *text, size_t size, struct masks *masks);
