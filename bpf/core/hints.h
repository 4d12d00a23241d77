/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * A word that one program leaves for a later one within the same system call. Tasks share the places, so a hint can be
 * lost, and whoever takes one must be able to do without. It is never mistaken for another task's.
 */

#include "kernel.h"

#define HINT_INDEX_BITS 10

/* Two tasks can write to one place at once. The seal then fits neither. */
struct hint {
    __u64 value, seal;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1 << HINT_INDEX_BITS);
    __type(key, __u32);
    __type(value, struct hint);
} hints __weak SEC(".maps");

static __always_inline volatile struct hint *hint_of(__u64 task) {
    __u32 index = task * 0x9e3779b97f4a7c15ULL >> (64 - HINT_INDEX_BITS);

    return bpf_map_lookup_elem(&hints, &index);
}

/* Only a take with the same `occasion` finds it. */
static __always_inline void hint_leave(__u64 value, __u16 occasion) {
    __u64 task = bpf_get_current_task();
    volatile struct hint *hint = hint_of(task);

    if (!hint)
        return;
    hint->value = value;
    hint->seal = value ^ task ^ (__u64)occasion << 48;
}

/* Returns the value once, and otherwise 0. */
static __always_inline __u64 hint_take(__u16 occasion) {
    __u64 task = bpf_get_current_task();
    volatile struct hint *hint = hint_of(task);
    __u64 value = hint ? hint->value : 0;

    if (!value || hint->seal != (value ^ task ^ (__u64)occasion << 48))
        return 0;
    hint->value = 0;
    return value;
}
