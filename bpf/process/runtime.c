/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A container runtime, and systemd, enter an agent's cgroup and then mount, switch user and open files before they run
 * the workload. Those steps are not the agent's. A task is marked as setting up only if a runtime outside every agent
 * forked it, so a workload cannot pose as one; the mark ends with its first exec of anything else, which is judged.
 * Only the runtime's hooks keep it: see is_hook.
 */

#include "runtime.h"
#include "../core/membership.h"
#include "../core/task.h"
#include "../file/given_files.h"
#include "guard.h"

SUBPROGRAM int is_runtime(__u64 dentry) {
    return name_is(dentry, "runc") || name_is(dentry, "crun") || name_is(dentry, "systemd") ||
           name_begins(dentry, "memfd:crun_cloned");
}

/*
 * A runtime's hooks, such as those that give a container its GPUs, are the host's own programs. The process that will
 * become the workload forks them before it leaves the host's root. That process itself is no hook, since its parent is
 * outside the agent, and none of its children is once it has entered the container or lost its mark.
 */
SUBPROGRAM int is_hook(const struct set_up *set_up) {
    __u64 parent = POINTER(task_struct, bpf_get_current_task(), real_parent);

    return set_up && set_up_of(parent) && POINTER(task_struct, parent, fs, root.dentry) == set_up->root.dentry &&
           agent_of_cgroup(POINTER(task_struct, parent, cgroups, dfl_cgrp)) != BYSTANDER;
}

SUBPROGRAM int set_up_continues(const struct set_up *set_up, __u64 file, bool is_named) {
    struct location root = root_of_task(), next = location_of_file(file);
    __u64 mount = CONTAINER(mount, next.vfsmount, mnt);
    __u64 task = bpf_get_current_task(), running = POINTER(task_struct, task, mm, exe_file, f_path.dentry);

    if (!set_up || name_is(running, "systemd-executor"))
        return 0;
    /* Under the container's root even the runtime's own file would load the workload's libraries. */
    bool has_its_root = root.dentry == set_up->root.dentry && root.vfsmount == set_up->root.vfsmount;

    /* A unit's program may be a link that its agent has left, so only the helper that lies beside systemd counts. */
    if (name_is(running, "systemd"))
        return is_named && has_its_root && name_is(next.dentry, "systemd-executor") &&
               POINTER(dentry, next.dentry, d_parent) == POINTER(dentry, running, d_parent);
    /* runc runs a sealed copy of itself, from memory or from a mount that is attached nowhere. */
    bool is_copy = POINTER(mount, mount, mnt_parent) == mount && next.vfsmount != root.vfsmount;

    /* So does the hook that runs the host's ldconfig, which is static, under the container's root. */
    if (is_hook(set_up))
        return root.dentry == set_up->root.dentry || is_copy;
    return is_named && has_its_root &&
           (is_copy || FIELD(file, file, f_inode) == FIELD(task_struct, task, mm, exe_file, f_inode));
}

SUBPROGRAM int is_pod_helper(__u64 file) {
    struct location root = root_of_task(), program = location_of_file(file);

    /* On the root's own mount, which is read-only, so that the file is the image's and not the agent's. */
    return program.vfsmount == root.vfsmount && POINTER(dentry, program.dentry, d_parent) == root.dentry &&
           (FIELD(vfsmount, root.vfsmount, mnt_flags) & MNT_READONLY) &&
           (name_is(program.dentry, "pause") || name_is(program.dentry, "agentmon-gate"));
}

LSM_PROGRAM(task_alloc, task_fork, struct task_struct *child, unsigned long flags) {
    const struct set_up *inherited = set_up_of(bpf_get_current_task());
    struct set_up mark = {0};

    /* Without the BPF LSM, the kernel skips task_freed where it interrupts itself. A mark left so must not pass on. */
    set_up_end(as_number(child));
    if (inherited) {
        mark.root = inherited->root;
    } else {
        int slot = agent_of_task();

        /* This way out needs no file to be opened for writing. */
        if (slot != BYSTANDER)
            return flags & CLONE_INTO_CGROUP ? guard_verdict(slot, GUARD_LEAVE_CGROUP, 0) : 0;
        if (!is_runtime(POINTER(task_struct, bpf_get_current_task(), mm, exe_file, f_path.dentry)))
            return flags & CLONE_INTO_CGROUP ? give_files_to_clone() : 0;
        mark.root = root_of_task();
    }
    __u64 key = as_number(child);
    bpf_map_update_elem(&set_ups, &key, &mark, BPF_ANY);
    return 0;
}

LSM_PROGRAM(task_free, task_freed, struct task_struct *task) {
    set_up_end(as_number(task));
    return 0;
}
