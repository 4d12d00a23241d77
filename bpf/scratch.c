/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "scratch.h"

#define ALLOCATED (1U << 31)

static __u32 allocations;

SUBPROGRAM __u32 scratch_claim(void) {
    struct scratch *buffer = 0;

    ROLLED
    for (__u32 turn = 0; turn < BUFFERS_PER_CPU; turn++) {
        __u32 number = turn;

        buffer = bpf_map_lookup_elem(&cpu_buffers, &number);
        if (buffer && !__sync_lock_test_and_set(&buffer->is_taken, 1))
            return turn;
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
        buffer->is_taken = 0;
    return 0;
}
