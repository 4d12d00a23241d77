/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/path_walk.h"

struct set_up {
    struct location root; /* which it had outside */
    __u64 continues;      /* through the exec that is under way */
};

#define MAX_SET_UPS 16384

/*
 * By a task's address. Only a runtime's tasks have one, so a missing mark means confined. Task storage would do, but on
 * 6.1 it fails whenever another task was preempted while using it.
 */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_SET_UPS);
    __type(key, __u64);
    __type(value, struct set_up);
} set_ups __weak SEC(".maps");

static __always_inline struct set_up *set_up_of(__u64 task) {
    return bpf_map_lookup_elem(&set_ups, &task);
}

static __always_inline void set_up_end(__u64 task) {
    if (set_up_of(task))
        bpf_map_delete_elem(&set_ups, &task);
}

/* Whether a task that is setting up is about to run the runtime once more, or a hook, and not the workload. */
int set_up_continues(const struct set_up *set_up, __u64 file, bool is_named);

/* Whether the file is /pause or /agentmon-gate, which a runtime may start without a rule. What they do is judged. */
int is_pod_helper(__u64 file);
