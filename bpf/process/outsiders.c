/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps an agent's hands off the processes outside it, other agents' included. */

#include "../core/membership.h"
#include "../core/task.h"
#include "guard.h"
#include "runtime.h"

static __always_inline bool is_outsider(int slot, struct task_struct *task) {
    return agent_of_cgroup(POINTER(task_struct, task, cgroups, dfl_cgrp)) != slot;
}

static __always_inline int keep_off(struct task_struct *task, enum guard guard) {
    int slot = agent_of_task();

    return slot == BYSTANDER || !is_outsider(slot, task) ? 0
                                                         : guard_verdict(slot, guard, FIELD(task_struct, task, tgid));
}

/* ptrace, process_vm_writev and pidfd_getfd ask with real credentials; the files under /proc/PID do not. */
LSM_PROGRAM(ptrace_access_check, guard_trace, struct task_struct *task, unsigned mode) {
    const unsigned traces = PTRACE_MODE_ATTACH | PTRACE_MODE_REALCREDS;
    int slot = agent_of_task();

    /* A runtime's task is in the cgroup before it is confined. */
    if (slot == BYSTANDER || !(is_outsider(slot, task) || set_up_of(as_number(task))))
        return 0;
    if (mode & PTRACE_MODE_NOAUDIT)
        return -EPERM;
    return guard_verdict(slot, (mode & traces) == traces ? GUARD_TRACE : GUARD_INSPECT, FIELD(task_struct, task, tgid));
}

/* With credentials, the kernel sends it for a device, and the current task is not the sender. */
LSM_PROGRAM(task_kill, guard_signal, struct task_struct *task, void *details, int signal,
            const struct cred *credentials) {
    return as_number(credentials) ? 0 : keep_off(task, GUARD_SIGNAL);
}

static __always_inline int own_process_number(void) {
    __u64 pid = POINTER(task_struct, bpf_get_current_task(), group_leader, thread_pid);
    __u64 numbers = pid + bpf_core_field_offset(struct pid, numbers);

    return FIELD(upid, numbers + FIELD(pid, pid, level) * bpf_core_type_size(struct upid), nr);
}

/* A file's owner is sent signals on the setter's behalf, later, when nothing tells any more who that was. */
LSM_PROGRAM(file_fcntl, guard_file_owner, struct file *file, unsigned command, unsigned long owner) {
    int slot = command == F_SETOWN || command == F_SETOWN_EX ? agent_of_task() : BYSTANDER;

    if (slot == BYSTANDER || (command == F_SETOWN && ((int)owner == 0 || (int)owner == own_process_number())))
        return 0;
    return guard_verdict(slot, GUARD_SIGNAL, 0);
}

LSM_PROGRAM(task_setrlimit, guard_limits, struct task_struct *task) {
    return keep_off(task, GUARD_STEER);
}

LSM_PROGRAM(task_setnice, guard_nice, struct task_struct *task) {
    return keep_off(task, GUARD_STEER);
}

LSM_PROGRAM(task_setscheduler, guard_scheduler, struct task_struct *task) {
    return keep_off(task, GUARD_STEER);
}

LSM_PROGRAM(task_setioprio, guard_io_priority, struct task_struct *task) {
    return keep_off(task, GUARD_STEER);
}
