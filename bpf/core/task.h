/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Facts about the current task. */

#include "kernel.h"

/* An io_uring worker takes on the credentials that its owner had when it submitted the request. */
static __always_inline __u64 request_credentials(__u64 task) {
    /* This asks whether the kernel has io_uring at all. One that has renamed a field below refuses the program. */
    if (!bpf_core_field_exists(struct task_struct, io_uring) || !(FIELD(task_struct, task, flags) & PF_IO_WORKER))
        return 0;
    __u64 work = POINTER(io_worker, POINTER(task_struct, task, worker_private), cur_work);

    return POINTER(io_kiocb, CONTAINER(io_kiocb, work, work), creds);
}

/* The kernel acts for it under credentials that were never its own, as overlayfs does with its mounter's. */
static __always_inline bool is_acting_as_another(void) {
    __u64 task = bpf_get_current_task(), credentials = POINTER(task_struct, task, cred);

    return credentials != POINTER(task_struct, task, real_cred) && credentials != request_credentials(task);
}

static __always_inline __u64 file_in_table(__u64 files, __u32 fd) {
    __u64 file = 0;

    read_kernel(&file, sizeof(file), files + fd * sizeof(file));
    return file;
}

static __always_inline __u64 open_file(__u32 fd) {
    return file_in_table(POINTER(task_struct, bpf_get_current_task(), files, fdt, fd), fd);
}

/* Whether a file's name begins with a string literal; with its NUL, whether that is its name. */
#define name_begins(dentry, literal) name_has(dentry, literal, sizeof(literal) - 1)
#define name_is(dentry, literal) name_has(dentry, literal, sizeof(literal))

static __always_inline bool name_has(__u64 dentry, const char *text, __u32 size) {
    char name[24] = {0};
    char difference = 0;

    bpf_probe_read_kernel_str(name, sizeof(name), FIELD(dentry, dentry, d_name.name));
    UNROLLED
    for (__u32 i = 0; i < size; i++)
        difference |= name[i] ^ text[i];
    return !difference;
}

/*
 * The system call that is under way. An agent can disguise this, by a 32-bit call or by changing memory meanwhile, so
 * it only ever adds detail to a verdict.
 */
enum call {
    CALL_OTHER,
    CALL_EXECVE,
    CALL_EXECVEAT,
    CALL_MODULE
};

static __always_inline __u64 saved_registers(void) {
    return as_number((void *)bpf_task_pt_regs(bpf_get_current_task_btf()));
}

static __always_inline bool is_x86(void) {
    return bpf_core_field_exists(struct pt_regs___x86, orig_ax);
}

static __always_inline bool is_arm64(void) {
    return bpf_core_field_exists(struct pt_regs___arm64, syscallno);
}

static __always_inline long call_number(void) {
    if (is_x86())
        return (long)FIELD(pt_regs___x86, saved_registers(), orig_ax);
    return is_arm64() ? FIELD(pt_regs___arm64, saved_registers(), syscallno) : -1;
}

static __always_inline enum call current_call(void) {
    long number = call_number();

    if (is_x86())
        return number == 59                                      ? CALL_EXECVE
               : number == 322                                   ? CALL_EXECVEAT
               : number == 175 || number == 176 || number == 313 ? CALL_MODULE
                                                                 : CALL_OTHER;
    return number == 221                                     ? CALL_EXECVE
           : number == 281                                   ? CALL_EXECVEAT
           : number == 105 || number == 106 || number == 273 ? CALL_MODULE
                                                             : CALL_OTHER;
}

static __always_inline bool is_plain_write(void) {
    return call_number() == (is_x86() ? 1 : 64);
}

static __always_inline bool is_ftruncate(void) {
    return call_number() == (is_x86() ? 77 : 46);
}

/* One of the first three. */
static __always_inline __u64 call_argument(int index) {
    __u64 registers = saved_registers();

    if (is_x86())
        return index == 0   ? FIELD(pt_regs___x86, registers, di)
               : index == 1 ? FIELD(pt_regs___x86, registers, si)
                            : FIELD(pt_regs___x86, registers, dx);
    if (is_arm64())
        return index == 0   ? FIELD(pt_regs___arm64, registers, regs[0])
               : index == 1 ? FIELD(pt_regs___arm64, registers, regs[1])
                            : FIELD(pt_regs___arm64, registers, regs[2]);
    return 0;
}

/* The address of the argument vector of the exec that is under way, or 0. */
static __always_inline __u64 exec_arguments(void) {
    enum call call = current_call();

    return call == CALL_EXECVE ? call_argument(1) : call == CALL_EXECVEAT ? call_argument(2) : 0;
}
