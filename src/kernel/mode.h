#pragma once

/*
 * How the programs are attached. Without the BPF LSM they are tracing programs on the kernel's security_* functions.
 * The kernel skips such a program while another task is preempted within it, and a skipped program allows. So that mode
 * is sound only while the kernel does not preempt itself, which root can change at any time.
 */

#include <stdint.h>

#include "kernel/kernel.h"

enum mode {
    MODE_LSM,
    MODE_FMOD_RET,
};

enum mode kernel_mode(const struct kernel *kernel);
const char *mode_name(enum mode mode);

/* Why the mode is not sound just now, or NULL. The text is a constant. */
const char *mode_fault(struct kernel *kernel);

/* How often the kernel has skipped a program that gives verdicts, since mode_forget_skips. Daemons share the count. */
uint64_t mode_count_skips(struct kernel *kernel);

/* Forgets the skips that mode_count_skips last returned. */
void mode_forget_skips(struct kernel *kernel);
