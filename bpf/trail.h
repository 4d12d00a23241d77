/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* The names on the way from an open file up to the current task's root: what climb.h finds, for fewer instructions. */

#include "climb.h"

#define MAX_TRAIL_NAMES 24
#define SHORT_NAME_WORDS 4
#define SHORT_NAME_BYTES (SHORT_NAME_WORDS * 8) /* with its NUL. The kernel keeps such a name within the dentry */

/* `words` may hold anything past `length` bytes, and throughout if the name is not short. */
struct trail_name {
    __u64 words[SHORT_NAME_WORDS];
    __u64 length;
};

struct trail {
    struct trail_name names[MAX_TRAIL_NAMES]; /* the file's own is first */
    __u64 count;
    struct climb climb;
    __u64 root_mount_root;
};

/* Gives 0 for all that is unusual: a deep file, one outside the root, or one in a directory of the daemon's. */
int trail_follow(struct trail *trail, const struct dentry *dentry, const struct vfsmount *mount);
