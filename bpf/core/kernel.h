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
 * For a hook's argument. Some verifiers take it for never null and remove a plain test, and others know that it may be
 * null and demand one. So there are both.
 */
static __always_inline bool is_null(const void *argument) {
    return !as_number(argument) || !argument;
}

/*
 * A verifier must see that a result is within range. It cannot where the result came from a global function, or where
 * the compiler kept it in half a slot of the stack. These two are assembly, so that no compiler leaves the test out.
 */
static __always_inline long one_if(long condition) {
    __asm__ volatile("if %0 == 0 goto +1; %0 = 1" : "+r"(condition));
    return condition;
}

/* What is neither 0 nor a negative errno becomes -EPERM. */
static __always_inline long as_errno(long result) {
    __asm__ volatile("if %0 s> 0 goto +1; if %0 s>= -4095 goto +1; %0 = -1" : "+r"(result));
    return result;
}

/* Begins the program `name`, which returns 0 or a negative errno. The loader may attach it to the hook's function. */
#define LSM_PROGRAM(hook, name, ...)                                                                                   \
    static __always_inline int name##_result(unsigned long long *arguments);                                           \
    SEC("lsm/" #hook) long name(unsigned long long *arguments) {                                                       \
        return as_errno(name##_result(arguments));                                                                     \
    }                                                                                                                  \
    static __always_inline int BPF_PROG(name##_result, ##__VA_ARGS__)
