/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges starting a program, and mapping a file as code. What an allowed interpreter computes is neither. */

#include "../core/handover.h"
#include "../core/membership.h"
#include "../core/task.h"
#include "../process/runtime.h"
#include "file.h"
#include "path.h"
#include "step_cache.h"

/* Returns 0 if the task is no agent's. `is_named` is false for an interpreter. */
SUBPROGRAM int describe_exec(struct decision *decision, bool is_set_up, bool is_named) {
    int slot = agent_of_task_cgroup();
    const struct standing *standing = standing_of(slot);
    const struct agent_settings *agent = settings_of(slot), *host = settings_of(HOST_SLOT);

    if (!decision || !standing || !agent || !host)
        return 0;
    decision->slot = slot;
    /* Whoever is outside chose this program, so refusing it says nothing of the agent. */
    if (is_set_up || ((agent->flags & AGENT_LAUNCHED) && !standing->started))
        decision->flags |= DECISION_BLAMELESS;
    if (is_named) {
        decision->flags |= DECISION_CAPPED;
        decision->text = host->flags & HOST_HIDES_ARGUMENTS ? 0 : exec_arguments();
    }
    return 1;
}

/* Runs for the file named, and again for each interpreter that a `#!` line names. */
LSM_PROGRAM(bprm_check_security, exec_check, struct linux_binprm *program) {
    struct set_up *set_up = set_up_of(bpf_get_current_task());
    const struct file *opened = program->file;
    __u64 file = as_number(opened), name = as_number(program->interp);
    bool is_named = name == as_number(program->filename);
    struct decision decision = {.action = ACTION_EXEC};

    if (set_up && (set_up->continues = set_up_continues(set_up, file, is_named)))
        return 0;
    if (!describe_exec(&decision, set_up != 0, is_named))
        return 0;
    path_judge_open(&decision, opened->f_path.dentry, opened->f_path.mnt);

    __u32 by_name = path_text_grant(decision.slot, name);
    if (!trusts_program_name(decision.grant, by_name))
        by_name &= GRANT_NO_ACCESS;
    decision.grant |= by_name;
    if (set_up && is_named && is_pod_helper(file))
        decision.grant |= GRANT(ACCESS_EXEC, TIER_PRACTICE);
    return decide_once(&decision) ? 0 : -EACCES;
}

LSM_PROGRAM(bprm_committed_creds, exec_done) {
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

/* Works out what the hook is told in its third argument, because security_mmap_file is not told it. */
static __always_inline bool maps_as_code(const struct file *file, unsigned long protection) {
    if (protection & PROT_EXEC)
        return true;
    return (protection & PROT_READ) && (FIELD(task_struct, bpf_get_current_task(), personality) & READ_IMPLIES_EXEC) &&
           !(FIELD(file, file, f_path.mnt, mnt_flags) & MNT_NOEXEC);
}

LSM_PROGRAM(mmap_file, exec_map, struct file *file, unsigned long protection) {
    int slot = !is_null(file) && maps_as_code(file, protection) ? agent_of_task() : BYSTANDER;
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
        decision.grant = grant_for_mapping(decision.grant);
    }
    return (decision.action == ACTION_EXEC ? decide_once(&decision) : decide(&decision)) ? 0 : -EACCES;
}
