/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the hooks keep of an agent's traffic. The daemon only clears it, when the agent has ended. */

#include <linux/types.h>

#include "agentmon/limits.h"

/* An address stays while it is among the latest MAX_LEARNED_ADDRESSES. The slack spares most refreshes a move. */
#define ADDRESS_ORDER_SIZE (2 * MAX_LEARNED_ADDRESSES)
#define RULES_PER_ADDRESS 8
#define RECENT_LOOKUPS 16
#define KNOWN_ZONE_NAMES 64
#define EVICTED_NETWORKS 128
#define MAX_EXCUSES 16 /* a resolv.conf has at most three resolvers, and seldom more than six suffixes */

enum bucket {
    BUCKET_CONNECTS,
    BUCKET_BYTES,
    BUCKET_KNOCKS, /* outsiders turned away, which are recorded only up to a rate */
    BUCKET_EXECS,
    BUCKET_COUNT,
};

struct recent_lookup {
    __u32 id;       /* of the name, the process and the verdict */
    __u32 question; /* of its first query's exact name and type */
    __u32 query_id;
    __u32 at_s;
};

struct traffic {
    __u64 epoch;                 /* a promotion refills the buckets */
    __u64 full_at[BUCKET_COUNT]; /* boot time at which each bucket is full again */
    __u64 addresses_learned;
    struct recent_lookup lookups[RECENT_LOOKUPS];
    /* Fingerprints of the latest names that a pod has asked in the cluster's zone. Asking one again is not capped. */
    __u64 zone_names_asked;
    __u32 zone_names[KNOWN_ZONE_NAMES];
    /* Fingerprints of the unknown resolvers and suffixes that the agent was not blamed for. */
    __u64 excuses_made;
    __u32 excuses[MAX_EXCUSES];
    /* The latest networks whose addresses newer ones have pushed out. They only ever take blame away. */
    __u64 networks_evicted;
    struct {
        __u32 fingerprint;
        __u32 rule; /* the NAME_RULE id under which the address was open */
    } evicted[EVICTED_NETWORKS];
};

/*
 * Keys of two tries, always used at full length. Unlike a hash map, a trie costs nothing for entries that it does not
 * have, so it can promise every agent its whole share.
 */
struct address_key {
    __u32 bits;
    __u32 slot;
    __u32 address[4];
};

struct order_key {
    __u32 bits;
    __u32 slot;
    __u32 position; /* below ADDRESS_ORDER_SIZE */
};

#define KEY_BITS(key) (8 * (sizeof(key) - sizeof(__u32)))

#define SEARCHED_NAME_AT 128

struct learned_address {
    __u64 serial;
    __u64 number; /* the value of `addresses_learned` when it took its place in the order */
    struct {
        __u32 rule; /* a NAME_RULE id */
        __u32 lapses_s;
    } names[RULES_PER_ADDRESS];
    __u32 name_length;
    char name[MAX_HOST_NAME + 3]; /* the latest, for the record */
    /* Of the latest query that had a search suffix, which is kept at SEARCHED_NAME_AT while both names fit; or 0. */
    __u16 searched_length;
    __u16 searched_stem; /* its suffix begins at the first dot from here on */
};

_Static_assert(sizeof(struct learned_address) == 344, "no holes");
