#pragma once

/* What `label` is pointed at: a cgroup, a systemd unit or a container. */

#include "schema/problem.h"

struct target {
    char *cgroup;
    char *source;           /* a unit's name or ENGINE:NAME; NULL for a plain cgroup */
    unsigned shared_places; /* a container's */
};

void target_release(struct target *target);

/* Asks systemd or the engines, where that is needed. On failure, `problem` says why. */
int target_find(const char *text, struct target *ret, struct problem *problem);
