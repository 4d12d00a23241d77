/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Room for what the stack cannot hold. Each CPU has a few buffers, and no agent gets them all. But any number of tasks
 * can be preempted while they hold one, so whoever gets none of these has one allocated.
 */

#include "kernel.h"

#define BUFFERS_PER_CPU 8
#define BUFFERS_PER_AGENT 4
#define MAX_ALLOCATED_BUFFERS 32768 /* each is held by a task that has been preempted within a hook */
#define SCRATCH_BYTES (15 << 10)    /* with the hash map's own header, one allocation of four pages */

struct scratch {
    __u64 words[SCRATCH_BYTES / sizeof(__u64)]; /* first, so that a lookup's result needs no sum before its test */
    __u64 owner;                                /* one more than its slot, or 0 */
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, BUFFERS_PER_CPU);
    __type(key, __u32);
    __type(value, struct scratch);
} cpu_buffers __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_ALLOCATED_BUFFERS);
    __type(key, __u32);
    __type(value, struct scratch);
} more_buffers __weak SEC(".maps");

/* Returns a buffer's number, which the caller must release. */
__u32 scratch_claim(__u32 slot);
int scratch_release(__u32 number);

static __always_inline void *scratch_words(__u32 number) {
    return number < BUFFERS_PER_CPU ? bpf_map_lookup_elem(&cpu_buffers, &number)
                                    : bpf_map_lookup_elem(&more_buffers, &number);
}

/* The buffer, which holds whatever was last put there. Null only if the kernel could not allocate it. */
#define scratch_as(type, number)                                                                                       \
    ({                                                                                                                 \
        _Static_assert(sizeof(type) <= SCRATCH_BYTES, "fits in a buffer");                                             \
        (type *)scratch_words(number);                                                                                 \
    })
