#pragma once

/* A workload's own package caches and state files, which stand in for the user's and last from run to run. */

#include "policy/own_places.h"
#include "sandbox/mounts.h"

struct copies_plan {
    struct owner owner;
    const char *workdir, *home, *workspace, *workload;
};

/* After mounts_enter. Logs why it failed. */
int copies_mount(const struct copies_plan *plan, struct own_copy copy);
