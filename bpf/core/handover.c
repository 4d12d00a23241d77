/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "handover.h"

/* Boot time, set by the daemon. It orders the sets of programs. */
const volatile __u64 loaded_at;

/* A task's address, to the `loaded_at` of the program that last allowed it something. An entry matters for one call. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4 * MAX_AGENTS);
    __type(key, __u64);
    __type(value, __u64);
} handovers SEC(".maps");

SUBPROGRAM int handover_take(void) {
    __u64 task = bpf_get_current_task();
    __u64 *left_by = bpf_map_lookup_elem(&handovers, &task);

    if (!left_by || *left_by <= loaded_at)
        return 0;
    *left_by = 0;
    return 1;
}

SUBPROGRAM int handover_leave(void) {
    __u64 task = bpf_get_current_task(), own = loaded_at;

    bpf_map_update_elem(&handovers, &task, &own, BPF_ANY);
    return 0;
}
