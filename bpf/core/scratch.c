/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "scratch.h"

#define ALLOCATED (1U << 31)

static __u32 allocations;

SUBPROGRAM __u32 scratch_claim(__u32 slot) {
    struct scratch *buffer = 0;
    __u64 held = 0;

    ROLLED
    for (__u32 turn = 0; turn < BUFFERS_PER_CPU && held < BUFFERS_PER_AGENT; turn++) {
        __u32 number = turn;

        buffer = bpf_map_lookup_elem(&cpu_buffers, &number);
        if (!buffer)
            break;
        __u64 owner = __sync_val_compare_and_swap(&buffer->owner, 0, slot + 1ULL);
        if (!owner)
            return turn;
        held += one_if_equal(owner, slot + 1ULL);
    }
    __u32 number = __sync_fetch_and_add(&allocations, 1) | ALLOCATED;

    /* An entry has to start as a copy of something. */
    if (buffer)
        bpf_map_update_elem(&more_buffers, &number, buffer, BPF_NOEXIST);
    return number;
}

SUBPROGRAM int scratch_release(__u32 number) {
    if (number & ALLOCATED)
        return (int)bpf_map_delete_elem(&more_buffers, &number);
    struct scratch *buffer = bpf_map_lookup_elem(&cpu_buffers, &number);
    if (buffer)
        buffer->owner = 0;
    return 0;
}
