/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Lets the files that hold only logic compile natively too, for the unit tests. */

#ifdef __bpf__

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The verifier checks such a function once, not at each call. In return any pointer argument may be null. */
#define SUBPROGRAM __attribute__((noinline))
#define UNROLLED _Pragma("unroll")
/* The kernel copies a whole program for each instruction that it rewrites, so length costs time at the start. */
#define ROLLED _Pragma("nounroll")
#define read_kernel(to, size, address) bpf_probe_read_kernel(to, size, (const void *)(address))
#define bounded_loop(count, step, state) bpf_loop(count, step, state, 0)

/* Makes the verifier forget that a value is a pointer, by negating it twice. */
static __always_inline __u64 as_number(const void *pointer) {
    __u64 number = (__u64)pointer;

    /* What it points to may be read by way of the number. */
    __asm__ volatile("%0 = -%0; %0 = -%0" : "+r"(number) : : "memory");
    return number;
}

#else

#include <linux/types.h>
#include <stdint.h>
#include <string.h>

#define SUBPROGRAM
#define UNROLLED
#define ROLLED
#define as_number(pointer) ((__u64)(uintptr_t)(pointer))
#define read_kernel(to, size, address) memcpy(to, (const void *)(uintptr_t)(address), size)
#define bounded_loop(count, step, state)                                                                               \
    for (__u32 turn = 0; turn < (count) && !(step)(turn, state); turn++) {                                             \
    }

#endif

/* Stops the compiler from checking a copy of a value, which would leave the verifier without its bounds. */
#define keep_bounds(value) __asm__ volatile("" : "+r"(value))

/*
 * The daemon's start is mostly the verifier's work, and that grows with the ways through a function. These have one
 * way, where a comparison has two. They are for numbers below 2^63.
 */
static __always_inline __u64 one_if_less(__u64 a, __u64 b) {
    __u64 difference = a - b;

    keep_bounds(difference); /* or the compiler makes a comparison of it again */
    return difference >> 63;
}

static __always_inline __u64 one_if_equal(__u64 a, __u64 b) {
    return one_if_less(a ^ b, 1);
}

/* Of a word that has one. */
static __always_inline __u32 lowest_bit(__u64 word) {
    __u64 below = word - 1;

    keep_bounds(below); /* or clang 14 makes of this an instruction that BPF lacks */
    return __builtin_popcountll(~word & below);
}
