/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A field costs a few instructions through a typed pointer, and some fifty through a helper. The verifier follows the
 * types as far as the root of the file's own mount. Beyond it, one call of the helper reads all that a step needs.
 */

#include "fast_walk.h"
#include "own_directories.h"

#define IN_SPAN(type, span, offset) ((const type *)((const char *)(span) + ((offset)-OFFSET(d_parent))))

/* Not as a field, or the loader would refuse to read words from an array whose size differs between kernels. */
static __always_inline const __u64 *inline_name(const struct dentry *dentry) {
    __u64 offset = inline_name_offset();

    keep_bounds(offset);
    return (const __u64 *)((const char *)dentry + offset);
}

static __always_inline void note_name(struct fast_walk_name *name, const __u64 *words, __u32 length) {
    name->length = length;
    name->words[0] = words[0];
    if (length > sizeof(__u64)) {
        name->words[1] = words[1];
        name->words[2] = words[2];
        name->words[3] = words[3];
    }
}

static __always_inline bool is_at_root(const struct path_walk *path_walk) {
    return path_walk->at.dentry == path_walk->root.dentry && path_walk->at.vfsmount == path_walk->root.vfsmount;
}

static __always_inline bool cross_mount(struct fast_walk *fast_walk) {
    struct path_walk *path_walk = &fast_walk->path_walk;
    __u64 mount = CONTAINER(mount, path_walk->at.vfsmount, mnt), links[2];

    read_kernel(links, sizeof(links), mount + bpf_core_field_offset(struct mount, mnt_parent));
    __u64 parent = links[0];
    path_walk->at.dentry = links[1];
    path_walk->at.vfsmount += parent - mount;
    path_walk->mount_root = path_walk->at.vfsmount == path_walk->root.vfsmount
                                ? fast_walk->root_mount_root
                                : POINTER(vfsmount, path_walk->at.vfsmount, mnt_root);
    return parent != mount;
}

static __always_inline bool pass_name(struct fast_walk *fast_walk) {
    __u64 *span = fast_walk->span, dentry = fast_walk->path_walk.at.dentry, count = fast_walk->count;

    keep_bounds(count);
    if (count >= MAX_FAST_WALK_NAMES || read_kernel(span, DENTRY_SPAN, dentry + OFFSET(d_parent)) < 0)
        return false;
    __u32 length = *IN_SPAN(__u32, span, OFFSET(d_name.len));
    note_name(&fast_walk->names[count], IN_SPAN(__u64, span, inline_name_offset()), length);
    fast_walk->count = count + 1;
    fast_walk->path_walk.at.dentry = span[0];
    return span[0] != dentry && !is_own_directory(dentry, length);
}

struct ascent {
    struct fast_walk *fast_walk;
    __u64 has_arrived;
};

/* The first turn is at the root of the file's mount, which has been looked at. */
static long ascend(__u32 turn, struct ascent *ascent) {
    struct fast_walk *fast_walk = ascent->fast_walk;
    struct path_walk *path_walk = &fast_walk->path_walk;

    if (path_walk->at.dentry == path_walk->mount_root &&
        ((turn > 0 && is_in_own_directory(path_walk->at.dentry)) || !cross_mount(fast_walk)))
        return 1;
    if (!is_at_root(path_walk) && path_walk->at.dentry != path_walk->mount_root && !pass_name(fast_walk))
        return 1;
    if (!is_at_root(path_walk))
        return 0;
    ascent->has_arrived = 1;
    return 1;
}

static __always_inline bool is_own(const struct dentry *dentry, __u32 name_length) {
    return name_length == OWN_NAME_LENGTH && has_own_inode(as_number(dentry));
}

static __always_inline bool is_near_own_directory(const struct dentry *dentry) {
    for (int level = 0; level <= OWN_DIRECTORY_DEPTH; level++) {
        const struct dentry *parent = dentry->d_parent;

        if (is_own(dentry, dentry->d_name.len))
            return true;
        if (parent == dentry)
            break;
        dentry = parent;
    }
    return false;
}

__hidden SUBPROGRAM int fast_walk_follow(struct fast_walk *fast_walk, const struct dentry *dentry,
                                         const struct vfsmount *mount) {
    if (!fast_walk_can_be_followed())
        return 0;
    const struct fs_struct *fs = bpf_get_current_task_btf()->fs;
    const struct dentry *root = fs->root.dentry;
    const struct vfsmount *root_mount = fs->root.mnt;
    const struct dentry *mount_root = mount->mnt_root;

    if (is_near_own_directory(root) || (mount_root != root && is_near_own_directory(mount_root)))
        return 0;

    const struct dentry *end = mount == root_mount ? root : mount_root;
    __u64 count = 0;
    for (; dentry != end; count++) {
        /* Odd during a rename, when half of each name could make a third. */
        __u32 changes = dentry->d_seq.seqcount.sequence & ~1U;

        barrier();
        const struct dentry *parent = dentry->d_parent;
        __u32 length = dentry->d_name.len;
        if (count == MAX_FAST_WALK_NAMES || dentry == mount_root || is_own(dentry, length))
            return 0;
        note_name(&fast_walk->names[count], inline_name(dentry), length);
        barrier();
        if (dentry->d_seq.seqcount.sequence != changes)
            return 0;
        dentry = parent;
    }
    fast_walk->count = fast_walk->steady_count = count;
    if (mount == root_mount)
        return 1;

    /* What is stored in a map is a number when it is read again. */
    fast_walk->path_walk =
        (struct path_walk){{(__u64)dentry, (__u64)mount}, {(__u64)root, (__u64)root_mount}, (__u64)dentry};
    fast_walk->root_mount_root = (__u64)root_mount->mnt_root;
    struct ascent ascent = {fast_walk, 0};
    bpf_loop(MAX_FAST_WALK_NAMES, ascend, &ascent, 0);
    return ascent.has_arrived != 0;
}
