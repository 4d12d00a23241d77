/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The earlier programs write to their own maps up to the instant at which they are replaced, so no copy made beforehand
 * is whole. The daemon therefore passes those maps in as `earlier_*`, and an entry is converted at its first use.
 */

#include "inherit.h"
#include "../core/scratch.h"
#include "addresses.h"
#include "agentmon/inheritance.h"
#include "dns.h"
#include "sni.h"
#include "sockets.h"

const volatile struct inheritance inheritances[MIGRATED_COUNT];

#define EARLIER_STORAGE(name)                                                                                          \
    struct {                                                                                                           \
        __uint(type, BPF_MAP_TYPE_SK_STORAGE);                                                                         \
        __uint(map_flags, BPF_F_NO_PREALLOC);                                                                          \
        __type(key, int);                                                                                              \
        __type(value, __u32);                                                                                          \
    } name SEC(".maps")

EARLIER_STORAGE(earlier_sockets);
EARLIER_STORAGE(earlier_hellos);
EARLIER_STORAGE(earlier_dialogues);

struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1);
    __type(key, struct address_key);
    __type(value, __u32);
} earlier_addresses SEC(".maps");

/* Made aside, so that no other CPU sees half an entry. */
struct migrated_value {
    __u8 bytes[MAX_INHERITED_BYTES];
};

struct conversion {
    struct migrated_value *migrated_value;
    __u64 earlier, migrated_map;
};

static long convert_byte(__u32 turn, struct conversion *conversion) {
    __u64 at = turn, migrated_map = conversion->migrated_map;
    __u8 byte = 0;

    keep_bounds(at);
    keep_bounds(migrated_map);
    if (at >= MAX_INHERITED_BYTES || migrated_map >= MIGRATED_COUNT || at >= inheritances[migrated_map].size)
        return 1;
    __u16 origin = inheritances[migrated_map].origins[at];
    if (origin != NO_ORIGIN)
        read_kernel(&byte, 1, conversion->earlier + origin);
    conversion->migrated_value->bytes[at] = byte;
    return 0;
}

/* Returns a buffer's number. */
SUBPROGRAM __u32 migrated_value_make(__u32 migrated_map, __u64 earlier) {
    __u32 buffer = scratch_claim(HOST_SLOT);
    struct conversion conversion = {scratch_as(struct migrated_value, buffer), earlier, migrated_map};

    if (conversion.migrated_value)
        bpf_loop(MAX_INHERITED_BYTES, convert_byte, &conversion, 0);
    return buffer;
}

static __always_inline void inherit_storage(enum migrated_map migrated_map, void *map, void *earlier_map,
                                            void *socket) {
    if (!inheritances[migrated_map].size || bpf_sk_storage_get(map, socket, 0, 0))
        return;
    const void *earlier = bpf_sk_storage_get(earlier_map, socket, 0, 0);
    if (!earlier)
        return;
    __u32 buffer = migrated_value_make(migrated_map, as_number(earlier));
    struct migrated_value *migrated_value = scratch_as(struct migrated_value, buffer);
    if (migrated_value)
        bpf_sk_storage_get(map, socket, migrated_value->bytes, BPF_SK_STORAGE_GET_F_CREATE);
    scratch_release(buffer);
}

__hidden SUBPROGRAM int inherit_socket(void *socket) {
    inherit_storage(MIGRATED_SOCKETS, &sockets, &earlier_sockets, socket);
    inherit_storage(MIGRATED_HELLOS, &hellos, &earlier_hellos, socket);
    inherit_storage(MIGRATED_DIALOGUES, &dialogues, &earlier_dialogues, socket);
    return 0;
}

SUBPROGRAM int inherit_address(const struct decision *decision) {
    if (!inheritances[MIGRATED_ADDRESSES].size || !decision)
        return 0;
    struct address_key key = address_key_of(decision->slot, decision->endpoint.address);
    if (bpf_map_lookup_elem(&addresses, &key))
        return 0;
    const void *earlier = bpf_map_lookup_elem(&earlier_addresses, &key);
    if (!earlier)
        return 0;
    __u32 buffer = migrated_value_make(MIGRATED_ADDRESSES, as_number(earlier));
    struct migrated_value *migrated_value = scratch_as(struct migrated_value, buffer);
    if (migrated_value)
        bpf_map_update_elem(&addresses, &key, migrated_value->bytes, BPF_NOEXIST);
    scratch_release(buffer);
    return 0;
}

/* The daemon runs this once over each earlier map, for the idle sockets: user space cannot list them. */
SEC("iter/bpf_sk_storage_map")
int inherit_sockets(void **context) {
    void *socket = context[2]; /* after the iterator's state and the map */

    if (socket)
        inherit_socket(socket);
    return 0;
}
