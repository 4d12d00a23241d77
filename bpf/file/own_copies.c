/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * `run` mounts an agent's own copy over the user's cache or state file. But the kernel removes that mount when an
 * outsider replaces the original, and a policy may come to allow a place that had no copy at the start.
 */

#include "own_copies.h"
#include "../core/task.h"
#include "agentmon/own_copies.h"

#define MAX_MOUNTS_LOOKED_AT 4096

struct cover_search {
    __u64 head, link, dentry;
};

static long find_mount_on(__u32 turn, struct cover_search *search) {
    search->link = POINTER(list_head, search->link, next);
    if (search->link == search->head)
        return 1;
    if (POINTER(mount, CONTAINER(mount, search->link, mnt_child), mnt_mountpoint) != search->dentry)
        return 0;
    search->dentry = 0;
    return 1;
}

SUBPROGRAM int spares_original(__u64 dentry, __u64 vfsmount) {
    if (name_begins(POINTER(vfsmount, vfsmount, mnt_root, d_parent), COPIES_PREFIX))
        return 1;
    /* A mount point cannot be replaced. Programs know the kernel's EBUSY for that, and write in place. */
    __u64 head = CONTAINER(mount, vfsmount, mnt) + bpf_core_field_offset(struct mount, mnt_mounts);
    struct cover_search search = {head, head, dentry};

    bpf_loop(MAX_MOUNTS_LOOKED_AT, find_mount_on, &search, 0);
    return !search.dentry;
}
