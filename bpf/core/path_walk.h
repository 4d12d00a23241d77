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

struct path_walk {
    struct location at, root;
    __u64 mount_root;
};

enum path_walk_step {
    PATH_WALK_NAME, /* passed the component in `*ret_dentry` */
    PATH_WALK_MOUNT,
    PATH_WALK_ROOT,
    PATH_WALK_TOP,     /* reached the top of some other tree of mounts: another namespace, or a detached mount */
    PATH_WALK_OUTSIDE, /* a file that is in no directory, such as a pipe */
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

static __always_inline void path_walk_start(struct path_walk *path_walk, struct location from) {
    path_walk->at = from;
    path_walk->root = root_of_task();
    path_walk->mount_root = POINTER(vfsmount, from.vfsmount, mnt_root);
}

static __always_inline enum path_walk_step path_walk_up(struct path_walk *path_walk, __u64 *ret_dentry) {
    __u64 dentry = path_walk->at.dentry;

    if (dentry == path_walk->root.dentry && path_walk->at.vfsmount == path_walk->root.vfsmount)
        return PATH_WALK_ROOT;
    if (dentry == path_walk->mount_root) {
        __u64 mount = CONTAINER(mount, path_walk->at.vfsmount, mnt);
        __u64 parent = POINTER(mount, mount, mnt_parent);

        if (parent == mount)
            return PATH_WALK_TOP;
        path_walk->at.dentry = POINTER(mount, mount, mnt_mountpoint);
        path_walk->at.vfsmount += parent - mount;
        path_walk->mount_root = POINTER(vfsmount, path_walk->at.vfsmount, mnt_root);
        return PATH_WALK_MOUNT;
    }
    path_walk->at.dentry = POINTER(dentry, dentry, d_parent);
    *ret_dentry = dentry;
    return path_walk->at.dentry == dentry ? PATH_WALK_OUTSIDE : PATH_WALK_NAME;
}
