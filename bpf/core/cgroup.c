/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Binds cgroups to agents, and finds the agent of a cgroup or a packet. */

#include "containers.h"
#include "maps.h"
#include "membership.h"
#include "quick_writes.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum member {
    PACKET,
    CGROUP
};

static __always_inline int slot_bound_to(__u64 id) {
    const __u32 *slot = id ? bpf_map_lookup_elem(&bindings, &id) : 0;

    return slot ? (int)*slot : BYSTANDER;
}

/* Each looks at the lowest of the levels. They are apart, so that the verifier does not check them once for each. */
SUBPROGRAM int slot_above_packet(struct __sk_buff *packet, __u32 level_bits) {
    return slot_bound_to(bpf_skb_ancestor_cgroup_id(packet, (int)lowest_bit(level_bits)));
}

SUBPROGRAM int slot_above_cgroup(__u64 cgroup, __u32 level_bits) {
    return slot_bound_to(cgroup_ancestor_id(cgroup, lowest_bit(level_bits)));
}

static __always_inline int find_agent(enum member kind, struct __sk_buff *packet, __u64 cgroup) {
    __u32 zero = 0;
    const __u32 *in_use = bpf_map_lookup_elem(&levels, &zero);

    if (!in_use)
        return BYSTANDER;
    __u32 remaining = *in_use & ~1U;
    for (int turn = 0; remaining && turn < MAX_CGROUP_DEPTH; turn++, remaining &= remaining - 1) {
        int slot = kind == PACKET ? slot_above_packet(packet, remaining) : slot_above_cgroup(cgroup, remaining);

        if (slot != BYSTANDER)
            return slot;
    }
    return BYSTANDER;
}

SUBPROGRAM int agent_above_packet(struct __sk_buff *packet) {
    return find_agent(PACKET, packet, 0);
}

SUBPROGRAM int agent_of_cgroup(__u64 cgroup) {
    return find_agent(CGROUP, 0, cgroup);
}

/* Too large for the stack. The tracepoint runs with interrupts off, so nothing else can touch this meanwhile. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, MAX_CGROUP_PATH + 8);
} label_scratch SEC(".maps");

/* A sibling's drop spares a running agent, but not one that starts again. */
static __always_inline void apply_hold(__u32 slot) {
    struct standing *standing = standing_of(slot);

    if (!standing || !standing->hold)
        return;
    union tier_word ceiling = {standing->ceiling}, drop = {standing->drop};
    union tier_word held = {
        .tier = standing->hold - 1, .epoch = ceiling.epoch, .lowered_ms = bpf_ktime_get_boot_ns() / 1000000};

    /* Even under a lower ceiling, which may be a lockdown's. */
    if (drop.epoch != held.epoch || drop.tier > held.tier)
        standing->drop = held.bits;
    void_quick_writes();
}

/* The daemon runs this too, since it cannot set one bit of the map by itself while a hook may be setting another. */
SUBPROGRAM int watch_level(__u32 level) {
    __u32 zero = 0, *in_use = bpf_map_lookup_elem(&levels, &zero);

    if (!in_use || level > MAX_CGROUP_DEPTH)
        return -EINVAL;
    __sync_fetch_and_or(in_use, 1U << level);
    return 0;
}

SEC("syscall")
int cgroup_watch_level(const __u32 *level) {
    return watch_level(*level);
}

/* A container of a labelled name may lie anywhere, but agents do not nest. */
static __always_inline int slot_of_container(const struct cgroup *cgroup, const char *path, long size) {
    if (size < 1 || size > MAX_CGROUP_PATH || cgroup->level > MAX_CGROUP_DEPTH)
        return BYSTANDER;
    int slot = container_claim_cgroup(as_number(path), size - 1);

    return slot != BYSTANDER && agent_of_cgroup(as_number(cgroup)) == BYSTANDER && watch_level(cgroup->level) == 0
               ? slot
               : BYSTANDER;
}

/* Runs inside mkdir, before anything can be moved into the new cgroup. */
SEC("tp_btf/cgroup_mkdir")
int BPF_PROG(cgroup_made, struct cgroup *cgroup, const char *path) {
    __u32 zero = 0;
    char *key = bpf_map_lookup_elem(&label_scratch, &zero);

    if (!key || cgroup->root->hierarchy_id != 0)
        return 0;
    __builtin_memset(key, 0, MAX_CGROUP_PATH);
    /* A longer path fills the key to its last byte, where every label has a NUL. */
    long size = bpf_probe_read_kernel_str(key, MAX_CGROUP_PATH + 1, path);
    /* First, so that it also notes a container whose label the daemon has moved already. */
    __u32 slot = slot_of_container(cgroup, key, size);
    const __u32 *by_path = bpf_map_lookup_elem(&labels, key);
    __u64 id = cgroup->kn->id;

    if (by_path)
        slot = *by_path;
    struct standing *standing = standing_of(slot);
    if (standing) {
        standing->started_at = bpf_ktime_get_boot_ns();
        apply_hold(slot);
        bpf_map_update_elem(&bindings, &id, &slot, BPF_ANY);
    }
    return 0;
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(cgroup_removed, struct cgroup *cgroup) {
    __u64 id = cgroup->kn->id;

    if (cgroup->root->hierarchy_id == 0)
        bpf_map_delete_elem(&bindings, &id);
    return 0;
}
