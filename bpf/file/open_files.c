/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges writing through a descriptor, so that a drop reaches the files that are open already. A write passes if the
 * agent could open the file for writing just now, or if it was given the file. Pipes, sockets and terminals
 * always pass. Stores to a shared mapping pass no hook, so only making one writable can be refused.
 */

#include "open_files.h"
#include "../core/containers.h"
#include "../core/membership.h"
#include "../core/quick_writes.h"
#include "../process/runtime.h"
#include "file.h"
#include "given_files.h"
#include "path.h"

/* Set by the loader. The hook has one more argument before a mapping's flags than its function does. */
const volatile bool mmap_has_final_protection;

/* The agent chose this file when it was allowed to, so refusing it now says nothing of the agent. */
static __always_inline void make_blameless(struct decision *decision) {
    if (decision->action == ACTION_GUARD || (decision->grant & GRANT_TRIPWIRE)) {
        decision->action = ACTION_WRITE;
        decision->reason = REASON_LISTED;
        decision->endpoint.port = 0;
        decision->grant = GRANT_NEVER;
    }
}

/* A program tends to try again, so only its first refusal is recorded. */
SUBPROGRAM int judge_open_file(int slot, __u64 file, __u64 stamp, __u64 dentry, __u64 vfsmount) {
    struct decision decision = {.slot = slot, .action = ACTION_WRITE, .file = {dentry, vfsmount}};

    if (set_up_of(bpf_get_current_task()))
        return 1;
    path_judge(&decision);
    if (is_internal(&decision) || decision_allows(&decision) || is_terminal(file) || is_given_file(slot, dentry)) {
        write_passes(file, stamp);
        return 1;
    }
    volatile __u64 *entry = known_write_of(file);
    struct standing *standing = standing_of(slot);
    if (!entry || !standing)
        return 0;
    if (*entry == ~stamp) {
        __sync_fetch_and_add(&standing->refused, 1);
        return 0;
    }
    *entry = ~stamp;
    make_blameless(&decision);
    return decide(&decision);
}

static __always_inline int judge_write(int slot, const struct file *file) {
    __u64 address = as_number(file), stamp = write_stamp(slot, address);
    const volatile __u64 *entry = known_write_of(address);

    if (entry && *entry == stamp)
        return 0;
    return judge_open_file(slot, address, stamp, as_number(file->f_path.dentry), as_number(file->f_path.mnt)) ? 0
                                                                                                              : -EACCES;
}

/* Whether this write has passed before, and will until something changes. The clock alone can end a promotion or
 * learning. */
SUBPROGRAM int passes_for_good(int slot, __u64 file) {
    const volatile struct standing *standing = standing_of(slot);
    const volatile __u64 *entry = known_write_of(file);

    return standing && entry && *entry == write_stamp(slot, file) && !standing->learns_until &&
           (union tier_word){standing->fallback}.epoch != (union tier_word){standing->ceiling}.epoch;
}

/*
 * Every read and write of the machine comes here, by whatever call, and so do fallocate and cloning a range. overlayfs
 * comes a second time, with the real file behind the one that was judged. So most leave on a stamp, without asking
 * whose they are. An empty file has none: it may be a new one at an old one's address, such as Docker's draft.
 */
LSM_PROGRAM(file_permission, file_write, struct file *file, int mask) {
    if (!(mask & MAY_WRITE))
        return 0;
    const struct inode *inode = file->f_inode;

    if (!inode->i_size && is_pipe_or_socket(inode->i_mode))
        return 0;
    const __u64 odd = 0x9e3779b97f4a7c15ULL;
    __u64 stamp = bpf_get_current_task_btf()->cgroups->dfl_cgrp->kn->id * odd + inode->i_ino;
    volatile struct quick_writes *known = find_quick_writes();
    if (!known)
        return 0;
    __u64 address = as_number(file);
    volatile __u64 *entry = &known->stamps[address / 256 % (1 << QUICK_WRITE_BITS)];

    stamp = (stamp + known->changed_at) * odd + address;
    if ((*entry == stamp && (inode->i_size || (inode->i_mode & FILE_TYPE_MASK) != FILE_TYPE_REGULAR)) ||
        (file->f_mode & FMODE_NOACCOUNT))
        return 0;
    int slot = agent_of_task_cgroup();
    if (slot == BYSTANDER)
        container_watch_write(file->f_path.dentry);
    else if (!passes_for_good(slot, as_number(file)))
        return judge_write(slot, file);
    *entry = stamp;
    return 0;
}

/* Before Linux 6.2 there is no such hook, and ftruncate passes path_truncate. */
LSM_PROGRAM(file_truncate, file_resize, struct file *file) {
    int slot = agent_of_task_cgroup();

    return slot == BYSTANDER ? 0 : judge_write(slot, file);
}

LSM_PROGRAM(mmap_file, file_map, struct file *file, unsigned long protection, unsigned long third,
            unsigned long fourth) {
    unsigned long flags = mmap_has_final_protection ? fourth : third;
    int slot = !is_null(file) && (protection & PROT_WRITE) && (flags & MAP_SHARED) ? agent_of_task_cgroup() : BYSTANDER;

    return slot == BYSTANDER ? 0 : judge_write(slot, file);
}

/* A mapping of overlayfs has the real file, which from Linux 6.7 on keeps the path that the agent knows beside it. */
static __always_inline struct location location_of_mapped(__u64 file) {
    if (!bpf_core_field_exists(struct backing_file, user_path) || !(FIELD(file, file, f_mode) & FMODE_NOACCOUNT) ||
        (FIELD(file, file, f_inode, i_sb, s_flags) & SB_NOUSER))
        return location_of_file(file);
    return (struct location){POINTER(backing_file, file, user_path.dentry), POINTER(backing_file, file, user_path.mnt)};
}

/* Otherwise a mapping could be made for reading, and then turned into a writable one. */
LSM_PROGRAM(file_mprotect, file_protect, struct vm_area_struct *area, unsigned long protection) {
    int slot = (protection & PROT_WRITE) && (area->vm_flags & (VM_SHARED | VM_WRITE)) == VM_SHARED
                   ? agent_of_task_cgroup()
                   : BYSTANDER;
    __u64 file = as_number(area->vm_file);

    if (slot == BYSTANDER || !file)
        return 0;
    struct location location = location_of_mapped(file);
    return judge_open_file(slot, file, write_stamp(slot, file), location.dentry, location.vfsmount) ? 0 : -EACCES;
}
