#pragma once

/* A workload's own package caches and state files, which stand in for the user's and last from run to run. */

#include "policy/own_places.h"
#include "sandbox/mounts.h"
#include "sandbox/placeholder.h"

struct copies_plan {
    struct owner owner;
    const char *workdir, *home, *workspace, *workload;
};

struct copies {
    const char *store;         /* where root's lie, if not in the state directory */
    struct placeholder *files; /* that are covered */
    size_t file_count;
};

/* After mounts_enter. Logs why it failed. */
int copies_mount(const struct copies_plan *plan, struct own_copy copy, struct copies *copies);
void copies_release(struct copies *copies);
