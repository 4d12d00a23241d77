/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Room for what the stack cannot hold. A hook can be preempted or interrupted halfway, so each CPU has several buffers
 * of a kind, and no agent gets them all. A buffer begins with its owner's word.
 */

#include "kernel.h"

#define BUFFERS_PER_CPU 8
#define BUFFERS_PER_AGENT 3

#define SCRATCH_POOL(name, buffer)                                                                                     \
    struct {                                                                                                           \
        __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);                                                                       \
        __uint(max_entries, BUFFERS_PER_CPU);                                                                          \
        __type(key, __u32);                                                                                            \
        __type(value, buffer);                                                                                         \
    } name SEC(".maps")

static __always_inline void *scratch_at(void *pool, __u32 index) {
    return bpf_map_lookup_elem(pool, &index);
}

/* Gives a buffer's index, or -1. */
static __always_inline int scratch_claim(void *pool, __u32 slot) {
    __u64 held = 0;

    for (int index = 0; index < BUFFERS_PER_CPU && held < BUFFERS_PER_AGENT; index++) {
        __u64 *owner = scratch_at(pool, index);
        if (!owner)
            break;
        __u64 earlier = __sync_val_compare_and_swap(owner, 0, slot + 1);
        if (earlier == 0)
            return index;
        held += one_if_equal(earlier, slot + 1);
    }
    return -1;
}

static __always_inline void scratch_release(void *buffer) {
    *(volatile __u64 *)buffer = 0;
}
