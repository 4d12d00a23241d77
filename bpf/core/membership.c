/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds the agent of a task or a packet, and remembers it for their cgroup. A cgroup keeps its ancestors for good and
 * its id is never used again, so the answer changes only with the bindings. The hooks bind a cgroup before it can have
 * a task or a socket, and unbind it when it has no task; the daemon counts each change of its own, which voids every
 * entry. The count is odd during a change, and so also after a kill in the middle of one. Nothing is remembered then.
 */

#include "membership.h"
#include "../process/runtime.h"
#include "maps.h"
#include "task.h"

/* An entry is one word, so that it needs no lock. From the top: the rest of the id, the count, and the slot. */
#define INDEX_BITS 12
#define ID_BITS 40
#define COUNT_BITS 25
#define SLOT_BITS 11
#define UNKNOWN (BYSTANDER - 1)
#define SLOT_BIAS (-UNKNOWN) /* so that an empty entry knows nothing */

_Static_assert(ID_BITS - INDEX_BITS + COUNT_BITS + SLOT_BITS == 64, "one word");
_Static_assert(SLOT_COUNT + SLOT_BIAS <= 1 << SLOT_BITS, "every slot fits");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[1 << INDEX_BITS]);
} known_cgroups SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} binding_changes SEC(".maps");

struct memory {
    volatile __u64 *entries, *changes;
};

/* An array always has its first element, so this never fails. */
static __always_inline bool memory_open(struct memory *memory) {
    __u32 zero = 0;

    memory->entries = bpf_map_lookup_elem(&known_cgroups, &zero);
    memory->changes = bpf_map_lookup_elem(&binding_changes, &zero);
    return memory->entries && memory->changes;
}

static __always_inline bool has_key(__u64 id, __u64 count) {
    return !(id >> ID_BITS | count >> COUNT_BITS);
}

static __always_inline __u64 key_of(__u64 id, __u64 count) {
    return (id >> INDEX_BITS << COUNT_BITS | count) << SLOT_BITS;
}

static __always_inline int cached(const struct memory *memory, __u64 id) {
    __u64 count = *memory->changes, found = memory->entries[id % (1 << INDEX_BITS)] ^ key_of(id, count);

    return has_key(id, count) && found < 1 << SLOT_BITS ? (int)found - SLOT_BIAS : UNKNOWN;
}

/* Atomic, so that no CPU reads the bindings before the count. */
static __always_inline __u64 count_before_search(const struct memory *memory) {
    return __sync_fetch_and_or(memory->changes, 0);
}

static __always_inline void remember(const struct memory *memory, __u64 id, __u64 count, int slot) {
    if (has_key(id, count) && count % 2 == 0)
        memory->entries[id % (1 << INDEX_BITS)] = key_of(id, count) | (__u32)(slot + SLOT_BIAS);
}

static __always_inline int cached_agent(void) {
    struct memory memory;

    if (!memory_open(&memory))
        return BYSTANDER;
    /* From the helper: for each pointer that a program follows from the task, 6.12's verifier searches all types. */
    int slot = cached(&memory, bpf_get_current_cgroup_id());
    if (slot != UNKNOWN)
        return slot;
    /* Anew, and only once, since the task may be moved meanwhile. */
    __u64 cgroup = POINTER(task_struct, bpf_get_current_task(), cgroups, dfl_cgrp);
    __u64 count = count_before_search(&memory);
    slot = agent_of_cgroup(cgroup);
    remember(&memory, FIELD(cgroup, cgroup, kn, id), count, slot);
    return slot;
}

/* A socket can outlive its cgroup's binding, so only that it is a bystander's is taken from memory. */
SUBPROGRAM int agent_of_packet(struct __sk_buff *packet) {
    struct memory memory;
    __u64 id = bpf_skb_cgroup_id(packet);

    if (!memory_open(&memory) || cached(&memory, id) == BYSTANDER)
        return BYSTANDER;
    __u64 count = count_before_search(&memory);
    int slot = agent_above_packet(packet);
    if (slot == BYSTANDER)
        remember(&memory, id, count, slot);
    return slot;
}

SUBPROGRAM int agent_of_task_cgroup(void) {
    return cached_agent();
}

SUBPROGRAM int agent_of_task(void) {
    int slot = cached_agent();

    return slot == BYSTANDER || set_up_of(bpf_get_current_task()) ? BYSTANDER : slot;
}
