/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "addresses.h"
#include "../core/fingerprint.h"

#define MAX_TTL_S (24 * 3600)

struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, (ADDRESS_ORDER_SIZE + 64) * MAX_AGENTS);
    __type(key, struct order_key);
    __type(value, struct address_key);
} address_order SEC(".maps");

static const struct learned_address blank;

static __always_inline __u32 network_fingerprint(const struct address_key *key) {
    __u64 high = (__u64)key->address[0] << 32 | key->address[1];

    return mix(1, high ?: key->address[3] & bpf_htonl(0xffffff00)) | 1;
}

SUBPROGRAM __u32 address_evicted_rule(const struct address_key *key) {
    const struct traffic *traffic = key ? traffic_of(key->slot) : 0;

    if (!traffic)
        return 0;
    __u32 fingerprint = network_fingerprint(key), rule = 0;

    ROLLED
    for (int i = 0; i < EVICTED_NETWORKS; i++)
        rule += one_if_equal(traffic->evicted[i].fingerprint, fingerprint) * (traffic->evicted[i].rule - rule);
    return rule;
}

SUBPROGRAM int note_eviction(const struct address_key *key, __u32 rule) {
    struct traffic *traffic = key ? traffic_of(key->slot) : 0;

    if (!traffic || address_evicted_rule(key))
        return 0;
    __u64 place = __sync_fetch_and_add(&traffic->networks_evicted, 1) % EVICTED_NETWORKS;

    traffic->evicted[place].fingerprint = network_fingerprint(key);
    traffic->evicted[place].rule = rule;
    return 0;
}

/* Makes it the agent's newest address, in the place of its oldest. */
static __always_inline int move_to_front(const struct address_key *key, struct learned_address *learned,
                                         struct traffic *traffic) {
    __u64 number = __sync_fetch_and_add(&traffic->addresses_learned, 1) + 1;
    struct order_key place = {.bits = KEY_BITS(place), .slot = key->slot, .position = number % ADDRESS_ORDER_SIZE};
    const struct address_key *oldest = bpf_map_lookup_elem(&address_order, &place);

    learned->number = number;
    const struct learned_address *evicted = oldest ? bpf_map_lookup_elem(&addresses, oldest) : 0;
    if (evicted && evicted->number + ADDRESS_ORDER_SIZE <= number) {
        note_eviction(oldest, evicted->names[0].rule);
        bpf_map_delete_elem(&addresses, oldest);
    }
    return bpf_map_update_elem(&address_order, &place, key, BPF_ANY) == 0;
}

static __always_inline void add_rule(struct learned_address *learned, __u32 rule, __u32 lapses_s) {
    __u64 soonest = ~0ULL;

    for (int way = 0; way < RULES_PER_ADDRESS; way++) {
        __u64 rank = (__u64)learned->names[way].lapses_s * RULES_PER_ADDRESS + way;

        if (learned->names[way].rule == rule) {
            if (learned->names[way].lapses_s < lapses_s)
                learned->names[way].lapses_s = lapses_s;
            return;
        }
        if (rank < soonest)
            soonest = rank;
    }
    keep_bounds(soonest);
    learned->names[soonest % RULES_PER_ADDRESS].rule = rule;
    learned->names[soonest % RULES_PER_ADDRESS].lapses_s = lapses_s;
}

static __always_inline void keep_query(struct learned_address *learned, const struct host_name *query, __u32 stem) {
    if (query->length > SEARCHED_NAME_AT) {
        learned->searched_length = 0;
        bpf_probe_read_kernel(learned->name, sizeof(learned->name), query->text);
        return;
    }
    bpf_probe_read_kernel(learned->name, SEARCHED_NAME_AT, query->text);
    if (!stem)
        return;
    bpf_probe_read_kernel(learned->name + SEARCHED_NAME_AT, SEARCHED_NAME_AT, query->text);
    learned->searched_length = query->length;
    learned->searched_stem = stem;
}

SUBPROGRAM int address_learn(__u32 slot, __u32 rule, const struct dns_parser *answer, __u32 name_length,
                             __u32 searched_stem) {
    const struct standing *standing = standing_of(slot);
    const struct agent_settings *host = settings_of(HOST_SLOT);
    struct traffic *traffic = traffic_of(slot);

    if (!answer || !standing || !host || !traffic)
        return 0;
    struct address_key key = address_key_of(slot, answer->address);
    struct learned_address *learned = bpf_map_lookup_elem(&addresses, &key);
    if (!learned || (learned->serial && learned->serial != standing->serial)) {
        bpf_map_update_elem(&addresses, &key, &blank, learned ? BPF_ANY : BPF_NOEXIST);
        learned = bpf_map_lookup_elem(&addresses, &key);
    }
    if (!learned)
        return 0;
    if ((!learned->number || learned->number + MAX_LEARNED_ADDRESSES <= traffic->addresses_learned) &&
        !move_to_front(&key, learned, traffic)) {
        bpf_map_delete_elem(&addresses, &key);
        return 0;
    }
    add_rule(learned, rule, now_seconds() + lesser(answer->ttl, MAX_TTL_S) + host->address_grace_s);
    keep_query(learned, &answer->name, searched_stem);
    learned->name_length = name_length;
    learned->serial = standing->serial;
    return 1;
}
