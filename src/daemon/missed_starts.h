#pragma once

/* A labelled unit or container that ran before the kernel confined it gets a line in the record, and an alert. */

#include "daemon/daemon.h"

struct missed_start {
    uint64_t since; /* wall time; 0 if there is none */
    char *cgroup;   /* NULL if it has none of its own */
    const char *reason;
    bool is_untold;
};

/* Keeps it for missed_starts_tell, since at the daemon's start there is no record yet. `cgroup` may be NULL. */
void missed_start_keep(struct resident *resident, uint64_t since, const char *cgroup, const char *reason);

/* The same for a cgroup in which processes still run. */
void missed_start_keep_running(struct resident *resident, const char *cgroup);

void missed_starts_tell(struct daemon *daemon);
