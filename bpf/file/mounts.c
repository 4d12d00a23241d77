/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A call that changes a file first claims its mount for writing, and a tracing program leaves that as a hint. The
 * kernel skips such a program while another task is preempted within it, so without a hint the task's mounts are
 * searched. A file usually has one path. If it has several, and the rules allow the change on one, the agent could as
 * well have named that one. So with or without a hint, no change passes that was out of its reach.
 */

#include "mounts.h"
#include "../core/hints.h"
#include "../core/membership.h"
#include "../core/task.h"
#include "file.h"
#include "path.h"

#define MAX_MOUNTS 100000 /* in a namespace: the default of fs.mount-max */
#define MAX_PATHS_OF_FILE 32

#define CHILDREN_OF(parent) ((parent) + bpf_core_field_offset(struct mount, mnt_mounts))
#define VFSMOUNT_OF(outer) ((outer) + bpf_core_field_offset(struct mount, mnt))

/* A call that fails before its hook leaves its hint behind, so the hint names the kind of call. */
static __always_inline int leave_mount(__u64 vfsmount) {
    if (agent_of_task() != BYSTANDER && !is_internal_mount(vfsmount))
        hint_leave(vfsmount, call_number());
    return 0;
}

SEC("fentry/mnt_want_write")
int BPF_PROG(mount_claimed, struct vfsmount *mount) {
    return leave_mount(as_number(mount));
}

SEC("fentry/mnt_want_write_file")
int BPF_PROG(mount_claimed_by_file, struct file *file) {
    return leave_mount(POINTER(file, file, f_path.mnt));
}

struct ancestor_search {
    __u64 at, wanted;
};

static long go_to_parent(__u32 turn, struct ancestor_search *search) {
    __u64 child = search->at;

    if (child == search->wanted)
        return 1;
    search->at = POINTER(dentry, child, d_parent);
    return search->at == child;
}

SUBPROGRAM int is_within(__u64 dentry, __u64 directory) {
    struct ancestor_search search = {dentry, directory};

    bpf_loop(MAX_PATH_DEPTH, go_to_parent, &search, 0);
    return search.at == directory;
}

static __always_inline bool mount_holds(__u64 vfsmount, __u64 dentry) {
    return POINTER(vfsmount, vfsmount, mnt_sb) == POINTER(dentry, dentry, d_sb) &&
           is_within(dentry, POINTER(vfsmount, vfsmount, mnt_root));
}

/* A place in the tree of mounts: `link` is in the list of `mount`'s children. */
struct mount_walk {
    __u64 mount, link, top, dentry;
    __u64 found;
};

static __always_inline void enter_mount(struct mount_walk *walk, __u64 mount) {
    walk->mount = mount;
    walk->link = POINTER(list_head, CHILDREN_OF(mount), next);
}

static long find_holder(__u32 turn, struct mount_walk *walk) {
    __u64 mount = walk->mount;

    if (walk->link == CHILDREN_OF(mount)) {
        walk->link = POINTER(mount, mount, mnt_child.next);
        walk->mount = POINTER(mount, mount, mnt_parent);
        return mount == walk->top || mount == walk->mount;
    }
    enter_mount(walk, CONTAINER(mount, walk->link, mnt_child));
    if (!mount_holds(VFSMOUNT_OF(walk->mount), walk->dentry))
        return 0;
    walk->found = walk->mount;
    return 1;
}

/* Returns the next mount below `top` that holds the file, depth first from `after`, or 0. */
SUBPROGRAM __u64 next_holder(__u64 top, __u64 after, __u64 dentry) {
    struct mount_walk walk = {.top = top, .dentry = dentry};

    enter_mount(&walk, after);
    bpf_loop(2 * MAX_MOUNTS, find_holder, &walk, 0);
    return walk.found;
}

/* Goes up from the file. `found` is the mount that it has just left, which is the way down and so covers nothing. */
static long find_cover(__u32 turn, struct mount_walk *walk) {
    __u64 mount = walk->mount;

    if (walk->link != CHILDREN_OF(mount)) {
        __u64 child = CONTAINER(mount, walk->link, mnt_child);

        walk->link = POINTER(list_head, walk->link, next);
        return one_if(child != walk->found && is_within(walk->dentry, POINTER(mount, child, mnt_mountpoint)));
    }
    walk->found = mount;
    walk->dentry = POINTER(mount, mount, mnt_mountpoint);
    enter_mount(walk, POINTER(mount, mount, mnt_parent));
    return mount == walk->top;
}

/* Whether a lookup from `top` could end at the file in this mount, and then change it. */
SUBPROGRAM int is_open_to_change(__u64 top, __u64 mount, __u64 dentry) {
    struct mount_walk walk = {.top = top, .dentry = dentry};

    if ((FIELD(mount, mount, mnt.mnt_flags) & MNT_READONLY) || !mount_holds(VFSMOUNT_OF(mount), dentry))
        return 0;
    enter_mount(&walk, mount);
    bpf_loop(MAX_MOUNTS, find_cover, &walk, 0);
    return walk.found == top;
}

SUBPROGRAM int rules_allow_change(int slot, __u64 dentry, __u64 vfsmount) {
    struct decision decision = {.slot = slot, .action = ACTION_WRITE, .file = {dentry, vfsmount}};

    path_judge(&decision);
    return decision_allows(&decision);
}

SUBPROGRAM __u64 mount_of_change(int slot, __u64 dentry) {
    __u64 claimed = hint_take(call_number());

    /* It can be from an earlier call that failed, so all that it proves is that the task can reach this mount. */
    __u64 top = CONTAINER(mount, claimed, mnt);
    if (claimed && is_open_to_change(top, top, dentry))
        return claimed;

    __u64 mount = top = CONTAINER(mount, root_of_task().vfsmount, mnt), refused = 0;
    ROLLED
    for (int i = 0; mount && i < MAX_PATHS_OF_FILE; i++, mount = next_holder(top, mount, dentry)) {
        if (!is_open_to_change(top, mount, dentry))
            continue;
        if (rules_allow_change(slot, dentry, VFSMOUNT_OF(mount)))
            return VFSMOUNT_OF(mount);
        refused = VFSMOUNT_OF(mount);
    }
    return refused;
}
