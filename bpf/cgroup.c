/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Binds cgroups to agents, and finds the agent of a cgroup or a packet. */

#include "maps.h"
#include "membership.h"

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
    int level = (int)lowest_bit(level_bits);
    __u64 ancestor = 0;

    if (level > FIELD(cgroup, cgroup, level))
        return BYSTANDER;
    read_kernel(&ancestor, sizeof(ancestor),
                cgroup + bpf_core_field_offset(struct cgroup, ancestors) + level * sizeof(ancestor));
    return slot_bound_to(FIELD(cgroup, ancestor, kn, id));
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

/* A sibling's drop spares a running agent, but not one that starts again. No other hook can be running for it now. */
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
    bpf_probe_read_kernel_str(key, MAX_CGROUP_PATH + 1, path);
    const __u32 *slot = bpf_map_lookup_elem(&labels, key);
    __u64 id = cgroup->kn->id;
    struct standing *standing = slot ? standing_of(*slot) : 0;
    if (standing) {
        standing->started_at = bpf_ktime_get_boot_ns();
        apply_hold(*slot);
        bpf_map_update_elem(&bindings, &id, slot, BPF_ANY);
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
