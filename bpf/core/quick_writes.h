/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "agentmon/quick_writes.h"
#include "kernel.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct quick_writes);
} quick_writes __weak SEC(".maps");

static __always_inline volatile struct quick_writes *find_quick_writes(void) {
    return bpf_map_lookup_elem(&quick_writes, &(__u32){0});
}

static __always_inline void void_quick_writes(void) {
    volatile struct quick_writes *known = find_quick_writes();

    if (known)
        known->changed_at = bpf_ktime_get_boot_ns();
}
