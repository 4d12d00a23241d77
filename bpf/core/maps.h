/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* src/kernel/layout.h lists each of these, and says which may change. */

#include "agentmon/agent.h"
#include "agentmon/identity.h"
#include "agentmon/rules.h"
#include "agentmon/traffic.h"
#include "portable.h"
#include "signals.h"

/* The id of an agent's topmost cgroup, to its slot. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 2 * SLOT_COUNT);
    __type(key, __u64);
    __type(value, __u32);
} bindings __weak SEC(".maps");

/* Bit N: some agent's cgroup is N levels below the root. Saves a bystander the lookups at other levels. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} levels __weak SEC(".maps");

/* A labelled cgroup's path, to the slot that it gets whenever it is made. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_AGENTS);
    __uint(key_size, MAX_CGROUP_PATH);
    __uint(value_size, sizeof(__u32));
} labels __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, SLOT_COUNT);
    __type(key, __u32);
    __type(value, struct standing);
} standings __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, HOST_SLOT + 1);
    __type(key, __u32);
    __type(value, struct agent_settings);
} settings __weak SEC(".maps");

struct locked_history {
    struct bpf_spin_lock lock;
    __u32 unused;
    struct history history;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SLOT_COUNT);
    __type(key, __u32);
    __type(value, struct locked_history);
} histories __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SLOT_COUNT);
    __type(key, __u32);
    __type(value, struct traffic);
} traffics __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_RULE_NODES);
    __type(key, struct rule_key);
    __type(value, struct rule_node);
} rules __weak SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, RING_BYTES);
} ring __weak SEC(".maps");

/* By slot. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_AGENTS);
    __type(key, __u32);
    __type(value, struct identity);
} identities __weak SEC(".maps");

/* The daemon's bookmark in the ring. No program uses it; it is a map so that it lasts exactly as long as the ring. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, 64);
} bookmark __weak SEC(".maps");

static __always_inline struct standing *standing_of(__u32 slot) {
    return bpf_map_lookup_elem(&standings, &slot);
}

static __always_inline struct agent_settings *settings_of(__u32 slot) {
    return bpf_map_lookup_elem(&settings, &slot);
}

static __always_inline struct traffic *traffic_of(__u32 slot) {
    return bpf_map_lookup_elem(&traffics, &slot);
}

static __always_inline union tier_word tier_now(const volatile struct standing *standing) {
    __u64 ceiling = standing->fallback ? ceiling_at(standing, bpf_ktime_get_boot_ns() / 1000000) : standing->ceiling;

    return tier_in_force(ceiling, standing->drop);
}

static __always_inline union tier_word tier_of(__u32 slot) {
    const struct standing *standing = standing_of(slot);

    return standing ? tier_now(standing) : (union tier_word){0};
}

static __always_inline __u32 now_seconds(void) {
    return bpf_ktime_get_boot_ns() / 1000000000;
}

static __always_inline int is_learning(__u32 slot) {
    const volatile struct standing *standing = standing_of(slot);

    return standing && standing->learns_until && bpf_ktime_get_boot_ns() < standing->learns_until &&
           standing->signalled_at < standing->learns_since;
}

static __always_inline int may_resolve(__u32 slot) {
    return tier_of(slot).tier >= TIER_LEASHED || is_learning(slot);
}
