/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* The names on the way from an open file up to the current task's root: what path_walk.h finds, for fewer instructions.
 */

#include "../core/path_walk.h"

#define MAX_FAST_WALK_NAMES 24
#define MAX_DENTRY_SPAN 96
#define SHORT_NAME_WORDS 4
#define SHORT_NAME_BYTES (SHORT_NAME_WORDS * 8) /* with its NUL. The kernel keeps such a name within the dentry */

/* `words` may hold anything past `length` bytes, and throughout if the name is not short. */
struct fast_walk_name {
    __u64 words[SHORT_NAME_WORDS];
    __u64 length;
};

struct fast_walk {
    struct fast_walk_name names[MAX_FAST_WALK_NAMES]; /* the file's own is first */
    __u64 count;
    __u64 steady_count; /* this many of the first names, those on the file's own mount, were not being changed */
    struct path_walk path_walk;
    __u64 root_mount_root;
    __u64 span[MAX_DENTRY_SPAN / sizeof(__u64)]; /* a copy of a dentry, from its parent to its name */
};

#define OFFSET(field) bpf_core_field_offset(struct dentry, field)
#define DENTRY_SPAN (inline_name_offset() + SHORT_NAME_BYTES - OFFSET(d_parent))

/* Where a dentry keeps a short name, or 0. The field was renamed in Linux 6.14. */
static __always_inline __u32 inline_name_offset(void) {
    if (bpf_core_field_exists(struct dentry, d_shortname))
        return bpf_core_field_size(struct dentry, d_shortname) >= SHORT_NAME_BYTES ? OFFSET(d_shortname) : 0;
    if (bpf_core_field_exists(struct dentry, d_iname))
        return bpf_core_field_size(struct dentry, d_iname) >= SHORT_NAME_BYTES ? OFFSET(d_iname) : 0;
    return 0;
}

/* The loader works this out, and the verifier then drops what cannot run. `doctor` tells where it is false. */
static __always_inline bool fast_walk_can_be_followed(void) {
    return OFFSET(d_parent) < OFFSET(d_name) && OFFSET(d_name) < inline_name_offset() &&
           DENTRY_SPAN <= MAX_DENTRY_SPAN &&
           bpf_core_field_offset(struct mount, mnt_mountpoint) ==
               bpf_core_field_offset(struct mount, mnt_parent) + sizeof(__u64);
}

/* Returns 0 for all that is unusual: a deep file, one outside the root or in a directory of the daemon's, or a rename.
 */
int fast_walk_follow(struct fast_walk *fast_walk, const struct dentry *dentry, const struct vfsmount *mount);
