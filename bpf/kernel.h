/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What every file that looks into the kernel includes. */

#include "portable.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_tracing.h>
#include <linux/errno.h>
#include <stdbool.h>

#include "kernel_types.h"

/* Kernel pointers cross between subprograms as numbers: the verifier lets no typed pointer through. */
#define FIELD(type, address, ...)                                                                                      \
    ({                                                                                                                 \
        /* Apart, or a field access within `address` would be relocated too. */                                        \
        struct type *object_ = (struct type *)(address);                                                               \
        BPF_CORE_READ(object_, __VA_ARGS__);                                                                           \
    })
#define POINTER(type, address, ...) ((__u64)FIELD(type, address, __VA_ARGS__))
#define CONTAINER(type, address, member)                                                                               \
    ((__u64)(address)-__builtin_preserve_field_info(((struct type *)0)->member, BPF_FIELD_BYTE_OFFSET))

/*
 * Makes the verifier forget that a value is a pointer, by negating it twice. Test a hook's argument for null only
 * through this: from 6.2 on, the verifier takes it for never null and removes the test.
 */
static __always_inline __u64 as_number(const void *pointer) {
    __u64 number = (__u64)pointer;

    /* What it points to may be read by way of the number. */
    __asm__ volatile("%0 = -%0; %0 = -%0" : "+r"(number) : : "memory");
    return number;
}
