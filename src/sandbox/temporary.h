#pragma once

/* The agent's own /tmp, /var/tmp and /dev/shm: file systems in memory, which go when its last process does. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sandbox/mounts.h"

struct temporary_plan {
    struct owner owner;
    const char *workdir;
    const char *home;    /* may be NULL */
    const char **shared; /* the host's paths that it is to see; they need not exist */
    size_t shared_count;
    uint64_t memory; /* its limit, or 0 */
};

/* Whether one of them will cover this real path. */
bool temporary_covers(const char *path);

/* Refuses one of them itself, since the agent could then have either its own or its work, and not both. Logs. */
int temporary_check_workdir(const char *workdir);

/* After mounts_enter. A process whose current directory is covered must then enter it again. Logs why it failed. */
int temporary_mount(const struct temporary_plan *plan);
