/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Walks from a file up to the current task's root, across mounts. bpf_d_path cannot serve: 6.1 offers it to few hooks,
 * and it prints a file outside the root as though it were inside.
 */

#include "kernel.h"

struct location {
    __u64 dentry;
    __u64 vfsmount;
};

struct climb {
    struct location at, root;
    __u64 mount_root;
};

enum climb_step {
    CLIMB_NAME, /* passed the component in `*ret_dentry` */
    CLIMB_MOUNT,
    CLIMB_ROOT,
    CLIMB_TOP,     /* reached the top of some other tree of mounts: another namespace, or a detached mount */
    CLIMB_OUTSIDE, /* a file that is in no directory, such as a pipe */
};

static __always_inline struct location location_of_file(__u64 file) {
    struct path path;

    read_kernel(&path, sizeof(path), file + bpf_core_field_offset(struct file, f_path));
    return (struct location){(__u64)path.dentry, (__u64)path.mnt};
}

/* In two reads, since the packet programs have no stack for a whole `struct path` here. */
static __always_inline struct location root_of_task(void) {
    __u64 fs = POINTER(task_struct, bpf_get_current_task(), fs);

    return (struct location){POINTER(fs_struct, fs, root.dentry), POINTER(fs_struct, fs, root.mnt)};
}

static __always_inline void climb_start(struct climb *climb, struct location from) {
    climb->at = from;
    climb->root = root_of_task();
    climb->mount_root = POINTER(vfsmount, from.vfsmount, mnt_root);
}

static __always_inline enum climb_step climb_up(struct climb *climb, __u64 *ret_dentry) {
    __u64 dentry = climb->at.dentry;

    if (dentry == climb->root.dentry && climb->at.vfsmount == climb->root.vfsmount)
        return CLIMB_ROOT;
    if (dentry == climb->mount_root) {
        __u64 mount = CONTAINER(mount, climb->at.vfsmount, mnt);
        __u64 parent = POINTER(mount, mount, mnt_parent);

        if (parent == mount)
            return CLIMB_TOP;
        climb->at.dentry = POINTER(mount, mount, mnt_mountpoint);
        climb->at.vfsmount += parent - mount;
        climb->mount_root = POINTER(vfsmount, climb->at.vfsmount, mnt_root);
        return CLIMB_MOUNT;
    }
    climb->at.dentry = POINTER(dentry, dentry, d_parent);
    *ret_dentry = dentry;
    return climb->at.dentry == dentry ? CLIMB_OUTSIDE : CLIMB_NAME;
}
