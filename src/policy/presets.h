#pragma once

/* The files of policy/presets, built into the binary. */

#include "schema/problem.h"

struct preset {
    const char *name; /* NULL ends the table */
    const char *text;
};

extern const struct preset presets[];

/* Its index in the table, or -EINVAL. */
int preset_find(const char *name, struct position at, struct problem *problem);
