/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* The state kept with an agent's sockets, and who is at the other end of a local one. */

#include "../core/maps.h"
#include "../core/membership.h"
#include "agentmon/gateway.h"
#include "agentmon/socket.h"

struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC | BPF_F_CLONE);
    __type(key, int);
    __type(value, struct socket_state);
} sockets __weak SEC(".maps");

/* The daemon marks the gateway's listeners here: see MARK_GATEWAY. */
struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u32);
} own_sockets __weak SEC(".maps");

/* UDP sends take no lock, so flags change atomically. */
#define socket_set(state, bits) ((void)__sync_fetch_and_or(&(state)->flags, bits))
#define socket_clear(state, bits) ((void)__sync_fetch_and_and(&(state)->flags, ~(bits)))

/* Of two threads that create a socket's entry at once, one is given none. It then takes the other's. */
static __always_inline void *socket_storage(void *map, void *socket, bool create) {
    void *entry = create ? bpf_sk_storage_get(map, socket, 0, BPF_SK_STORAGE_GET_F_CREATE) : 0;

    return entry ?: bpf_sk_storage_get(map, socket, 0, 0);
}

/* Makes `state` the agent's, unless it is. `unseen` are the flags of a socket that the hooks meet for the first time.
 */
static __always_inline struct socket_state *socket_state_claim(struct socket_state *state, __u32 slot, __u32 unseen) {
    const struct standing *standing = standing_of(slot);
    const struct agent_settings *agent = settings_of(slot);

    if (!state || !standing || !agent)
        return 0;
    if (state->serial == standing->serial)
        return state;
    /* Field by field, since some compilers would build a whole struct on the stack first. */
    __builtin_memset(state, 0, sizeof(*state));
    state->slot = slot;
    state->flags = unseen;
    state->policy_tag = agent->policy_tag;
    state->serial = standing->serial;
    return state;
}

static __always_inline struct socket_state *socket_state_of(void *socket, __u32 slot, __u32 unseen) {
    return socket_state_claim(socket_storage(&sockets, socket, true), slot, unseen);
}

int socket_may_pass(const struct socket_state *state);

static __always_inline bool same_endpoint(const struct endpoint *a, const struct endpoint *b) {
    return !((a->address[0] ^ b->address[0]) | (a->address[1] ^ b->address[1]) | (a->address[2] ^ b->address[2]) |
             (a->address[3] ^ b->address[3]) | (a->port ^ b->port));
}

enum receiver {
    RECEIVER_NONE,
    RECEIVER_OWN_LISTENER,
    RECEIVER_OWN, /* a connected TCP socket, or any UDP one */
    RECEIVER_OWN_GATEWAY,
    RECEIVER_OTHER, /* from here on, none is the agent's */
    RECEIVER_OTHER_GATEWAY,
};

/*
 * Which socket of this network namespace would get a packet. A wildcard socket matches remote addresses too, so this
 * tells something only of a packet that stays on loopback.
 */
static __always_inline enum receiver find_receiver(void *context, int slot, const struct endpoint *from,
                                                   const struct endpoint *to) {
    struct bpf_sock_tuple tuple = {0};
    struct bpf_sock *socket;

    if (endpoint_is_ipv4(to)) {
        tuple.ipv4.saddr = from->address[3];
        tuple.ipv4.daddr = to->address[3];
        tuple.ipv4.sport = bpf_htons(from->port);
        tuple.ipv4.dport = bpf_htons(to->port);
    } else {
        __builtin_memcpy(tuple.ipv6.saddr, from->address, 16);
        __builtin_memcpy(tuple.ipv6.daddr, to->address, 16);
        tuple.ipv6.sport = bpf_htons(from->port);
        tuple.ipv6.dport = bpf_htons(to->port);
    }
    __u32 size = endpoint_is_ipv4(to) ? sizeof(tuple.ipv4) : sizeof(tuple.ipv6);
    if (to->protocol == PROTOCOL_TCP)
        socket = bpf_sk_lookup_tcp(context, &tuple, size, BPF_F_CURRENT_NETNS, 0);
    else
        socket = bpf_sk_lookup_udp(context, &tuple, size, BPF_F_CURRENT_NETNS, 0);
    if (!socket)
        return RECEIVER_NONE;

    bool listens = socket->state == BPF_TCP_LISTEN;
    const __u32 *marked = listens ? bpf_sk_storage_get(&own_sockets, socket, 0, 0) : 0;
    __u32 mark = marked ? *marked : 0;
    int owner = agent_of_socket(as_number(socket));
    bpf_sk_release(socket);
    if (mark)
        return mark == MARK_GATEWAY((__u32)slot) ? RECEIVER_OWN_GATEWAY : RECEIVER_OTHER_GATEWAY;
    return owner != slot ? RECEIVER_OTHER : listens ? RECEIVER_OWN_LISTENER : RECEIVER_OWN;
}
