/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges starting a program, and mapping a file as code. What an allowed interpreter computes is neither. */

#include "file.h"
#include "handover.h"
#include "membership.h"
#include "path.h"
#include "recall.h"
#include "runtime.h"
#include "task.h"

#define WRITABLE GRANT(ACCESS_WRITE, TIER_PRACTICE)

/* Runs for the file named, and again for each interpreter that a `#!` line names. */
SEC("lsm/bprm_check_security")
int BPF_PROG(exec_check, struct linux_binprm *program) {
    struct set_up *set_up = set_up_of(bpf_get_current_task());
    const struct file *opened = program->file;
    __u64 file = as_number(opened), name = as_number(program->interp);
    bool is_named = name == as_number(program->filename);

    if (set_up && (set_up->continues = is_named && set_up_continues(set_up, file)))
        return 0;
    int slot = agent_of_task_cgroup();
    const struct standing *standing = standing_of(slot);
    const struct agent_settings *agent = settings_of(slot), *host = settings_of(HOST_SLOT);
    if (!standing || !agent || !host)
        return 0;

    struct decision decision = {.slot = slot, .action = ACTION_EXEC};
    /* Whoever is outside chose this program, so refusing it says nothing of the agent. */
    if (set_up || ((agent->flags & AGENT_LAUNCHED) && !standing->started))
        decision.flags |= DECISION_BLAMELESS;
    if (is_named) {
        decision.flags |= DECISION_CAPPED;
        decision.text = host->flags & HOST_HIDES_ARGUMENTS ? 0 : exec_arguments();
    }
    path_judge_open(&decision, opened->f_path.dentry, opened->f_path.mnt);

    /* A rule may name a link, as /usr/bin/python3 is. The name counts only if the agent can change no step of it. */
    __u32 by_name = path_text_grant(slot, name);
    if ((by_name | decision.grant) & (WRITABLE | GRANT_REDIRECTABLE))
        by_name &= GRANT_NEVER | GRANT_TRIPWIRE;
    decision.grant |= by_name;
    if (set_up && is_named && is_pod_helper(file))
        decision.grant |= GRANT(ACCESS_EXEC, TIER_PRACTICE);
    return decide_once(&decision) ? 0 : -EACCES;
}

SEC("lsm/bprm_committed_creds")
int BPF_PROG(exec_done) {
    __u64 task = bpf_get_current_task();
    const struct set_up *set_up = set_up_of(task);

    if (set_up && set_up->continues)
        return 0;
    set_up_end(task);
    struct standing *standing = standing_of(agent_of_task_cgroup());
    if (standing)
        standing->started = 1;
    return 0;
}

static long find_library_suffix(__u32 at, __u64 *name) {
    char text[3] = {0};

    read_kernel(text, sizeof(text), *name + at);
    if (text[0] == '.' && text[1] == 's' && text[2] == 'o')
        *name = 0;
    return !*name;
}

/* `ld.so PROGRAM` shows only the loader to exec. The program is then the one thing that it maps and that is no library.
 */
SUBPROGRAM int is_run_by_loader(__u64 dentry) {
    __u64 running = POINTER(task_struct, bpf_get_current_task(), mm, exe_file, f_path.dentry);

    if (!name_begins(running, "ld") || (!name_begins(running, "ld-") && !name_begins(running, "ld.so")))
        return 0;
    __u64 name = POINTER(dentry, dentry, d_name.name);
    bpf_loop(FIELD(dentry, dentry, d_name.len), find_library_suffix, &name, 0);
    return name != 0;
}

/* A library is any file that the agent can read and cannot write. One that it can write must be among its programs. */
SEC("lsm/mmap_file")
int BPF_PROG(exec_map, struct file *file, unsigned long asked, unsigned long protection) {
    int slot = (protection & PROT_EXEC) && as_number(file) ? agent_of_task() : BYSTANDER;
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();

    /* In an exec, the kernel maps what exec_check has allowed, and its loader. */
    if (slot == BYSTANDER || BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
        return 0;
    struct decision decision = {.slot = slot, .action = ACTION_EXEC};
    path_judge_open(&decision, file->f_path.dentry, file->f_path.mnt);
    if (!is_run_by_loader(decision.file.dentry)) {
        /* Shared memory is no worse than the anonymous kind, which every JIT needs. */
        if (is_internal(&decision))
            return 0;
        decision.action = ACTION_MAP;
        if (!(decision.grant & WRITABLE))
            decision.grant |= (decision.grant & GRANT(ACCESS_READ, TIER_PRACTICE)) << 3 * (ACCESS_EXEC - ACCESS_READ);
    }
    return (decision.action == ACTION_EXEC ? decide_once(&decision) : decide(&decision)) ? 0 : -EACCES;
}
