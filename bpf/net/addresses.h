/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* The addresses that answers have opened, for each agent apart. */

#include "../core/maps.h"
#include "agentmon/endpoint.h"
#include "dns_parser.h"

struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, (ADDRESS_ORDER_SIZE + 64) * MAX_AGENTS);
    __type(key, struct address_key);
    __type(value, struct learned_address);
} addresses __weak SEC(".maps");

static __always_inline struct address_key address_key_of(__u32 slot, const void *address) {
    struct address_key key = {.bits = KEY_BITS(key), .slot = slot};

    __builtin_memcpy(key.address, address, sizeof(key.address));
    return key;
}

static __always_inline struct learned_address *address_find(const struct address_key *key) {
    struct learned_address *learned = bpf_map_lookup_elem(&addresses, key);
    const struct standing *standing = standing_of(key->slot);

    return learned && standing && learned->serial == standing->serial ? learned : 0;
}

/* The name rule under which the agent had an address in the same /24 or /64, before newer ones pushed it out; or 0. */
__u32 address_evicted_rule(const struct address_key *key);

/*
 * Opens the address that the parser has just read, under the name rule `rule`. `searched_stem` is from
 * lookup_searched_stem. Returns 0 if memory ran out.
 */
int address_learn(__u32 slot, __u32 rule, const struct dns_parser *answer, __u32 name_length, __u32 searched_stem);
