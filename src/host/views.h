#pragma once

/* Whether the processes of a cgroup see the host's directories, or have their own in those places. */

#include <stdbool.h>
#include <stddef.h>

struct view_question {
    const char *const *paths;
    size_t path_count;
    bool is_container; /* so a process in the host's root directory is its runtime's, and does not count */
    bool only_first;   /* of its threads */
};

/* Returns a bit for each path at which some process sees what the host does. -ESRCH if no process counts. */
int cgroup_sees_hosts(const char *cgroup, const struct view_question *question);
