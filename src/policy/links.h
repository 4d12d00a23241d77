#pragma once

/* Finds the name under which the kernel's hooks will see a path. */

#include <linux/types.h>

#include "policy/path.h"

struct link_rules {
    int root_fd;      /* links are read inside this directory, and none leads out of it; -1 has no links */
    bool keep_last;   /* resolve only the directories that lead to the last component */
    bool image_only;  /* links in volumes are not followed: another container may write there */
    __u64 distrusted; /* optional, from matcher_prepare: links that it covers are not followed */
};

/*
 * Follows links for as long as it may and the path exists, and keeps the rest as written. Nothing under /proc is
 * followed, since it would describe the caller. False if there is no result: a loop, or a path too long.
 */
bool links_resolve(const struct link_rules *rules, const struct path *path, struct path *ret);
