/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Files that are a way into the kernel, or round the path rules. They are known by their file system, not by name. */

#include <linux/magic.h>

#include "../core/membership.h"
#include "../core/task.h"
#include "../process/guard.h"
#include "credentials.h"
#include "file.h"
#include "special_files.h"

#define FIRST_IPC_NAMESPACE 0xefffffffU

/* POSIX queues have no path and no maker. A container's are its own; the host's are everyone's. */
static __always_inline bool is_shared_queue(__u32 magic) {
    return magic == MQUEUE_MAGIC &&
           FIELD(task_struct, bpf_get_current_task(), nsproxy, ipc_ns, ns.inum) == FIRST_IPC_NAMESPACE;
}

SUBPROGRAM int moves_to_other_cgroup(int slot, __u64 dentry, __u32 magic) {
    if (!name_is(dentry, "cgroup.procs") && !name_is(dentry, "cgroup.threads") && !name_is(dentry, "tasks"))
        return 0;
    __u64 node = POINTER(dentry, dentry, d_parent, d_inode, i_private);
    return magic != CGROUP2_SUPER_MAGIC || agent_of_cgroup(POINTER(kernfs_node, node, priv)) != slot;
}

/* The thread that a file under /proc/PID is about, or 0. A pid's first list holds the thread that has it. */
static __always_inline __u64 task_of_proc_file(__u64 dentry) {
    __u64 pid = POINTER(proc_inode, CONTAINER(proc_inode, POINTER(dentry, dentry, d_inode), vfs_inode), pid);
    __u64 link = POINTER(pid, pid, tasks[0].first);

    return link ? CONTAINER(task_struct, link, pid_links) : 0;
}

/* Of any thread of this process: runtimes name their threads from outside them. */
static __always_inline bool is_own_proc_file(__u64 dentry) {
    return POINTER(task_struct, task_of_proc_file(dentry), group_leader) ==
           POINTER(task_struct, bpf_get_current_task(), group_leader);
}

SUBPROGRAM int is_outsiders_command_line(__u64 dentry) {
    int slot = name_is(dentry, "cmdline") ? agent_of_task() : BYSTANDER;
    __u64 task = slot == BYSTANDER ? 0 : task_of_proc_file(dentry);

    return task && agent_of_cgroup(POINTER(task_struct, task, cgroups, dfl_cgrp)) != slot;
}

SUBPROGRAM enum guard guard_on_writing(int slot, __u64 dentry, __u32 magic) {
    if (!holds_kernel_settings(magic) || (magic == PROC_SUPER_MAGIC && is_own_proc_file(dentry)))
        return GUARD_NONE;
    if ((magic == CGROUP_SUPER_MAGIC || magic == CGROUP2_SUPER_MAGIC) && moves_to_other_cgroup(slot, dentry, magic))
        return GUARD_LEAVE_CGROUP;
    return GUARD_KERNEL_SETTING;
}

SUBPROGRAM int guard_special_file(struct decision *decision) {
    if (!decision || decision->action == ACTION_GUARD)
        return 0;
    __u64 dentry = decision->file.dentry;
    __u32 magic = FIELD(dentry, dentry, d_sb, s_magic);
    enum guard guard = decision->action == ACTION_WRITE ? guard_on_writing(decision->slot, dentry, magic) : GUARD_NONE;

    if ((FIELD(dentry, dentry, d_inode, i_mode) & FILE_TYPE_MASK) == FILE_TYPE_BLOCK)
        guard = GUARD_BLOCK_DEVICE;
    if (is_shared_queue(magic))
        guard = GUARD_SHARE_MEMORY;
    if (is_credential(dentry))
        guard = GUARD_CREDENTIAL;
    if (guard != GUARD_NONE)
        decision_guard(decision, guard);
    return 0;
}

/* mq_open and mq_unlink make and remove queues past the path hooks. */
static __always_inline int judge_queue(const struct inode *directory) {
    int slot = is_shared_queue(directory->i_sb->s_magic) ? agent_of_task() : BYSTANDER;

    return slot != BYSTANDER && guard_verdict(slot, GUARD_SHARE_MEMORY, 0) ? -EACCES : 0;
}

LSM_PROGRAM(inode_create, queue_make, struct inode *directory) {
    return judge_queue(directory);
}

LSM_PROGRAM(inode_unlink, queue_remove, struct inode *directory) {
    return judge_queue(directory);
}
