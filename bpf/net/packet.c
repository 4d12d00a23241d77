/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "packet.h"
#include "../core/buckets.h"
#include "../core/verdict.h"
#include "sockets.h"

#define LOOPBACK_INDEX 1
#define IPV4_HEADER_BYTES 20
#define IPV6_HEADER_BYTES 40
#define UDP_HEADER_BYTES 8

struct transport_header {
    __be16 source, destination;
    /* From here on, TCP's. */
    __be32 sequence, acknowledged;
    __u8 words, flags;
};

static __always_inline int read_headers(struct __sk_buff *buffer, struct packet *packet, struct endpoint *source,
                                        struct endpoint *destination) {
    struct transport_header transport = {0};
    union {
        __u8 bytes[IPV4_HEADER_BYTES];
        __be32 words[IPV4_HEADER_BYTES / 4];
    } ip = {0};
    __u32 at = IPV6_HEADER_BYTES;
    __u8 protocol;

    bpf_skb_load_bytes(buffer, 0, &ip, sizeof(ip));
    if (ip.bytes[0] >> 4 == 4) {
        at = (ip.bytes[0] & 15) * 4;
        protocol = at == IPV4_HEADER_BYTES ? ip.bytes[9] : 0;
        source->address[2] = destination->address[2] = IPV4_MAPPED_WORD;
        source->address[3] = ip.words[3];
        destination->address[3] = ip.words[4];
    } else {
        protocol = ip.bytes[6];
        bpf_skb_load_bytes(buffer, 8, source->address, 16);
        bpf_skb_load_bytes(buffer, 24, destination->address, 16);
    }
    source->protocol = destination->protocol = protocol;
    if (protocol == PROTOCOL_TCP && bpf_skb_load_bytes(buffer, at, &transport, 14) == 0)
        at += (transport.words >> 4) * 4;
    else if (protocol == PROTOCOL_UDP && bpf_skb_load_bytes(buffer, at, &transport, 4) == 0)
        at += UDP_HEADER_BYTES;
    else
        return 0;
    source->port = bpf_ntohs(transport.source);
    destination->port = bpf_ntohs(transport.destination);
    packet->tcp_flags = transport.flags;
    packet->sequence = bpf_ntohl(transport.sequence) + !!(transport.flags & TCP_SYN);
    packet->payload_at = at;
    packet->payload_size = buffer->len - at;
    return at <= buffer->len;
}

SUBPROGRAM int packet_read(struct __sk_buff *buffer, struct packet *packet) {
    if (!packet)
        return 0;
    if (packet->inbound) {
        packet->on_loopback = buffer->ingress_ifindex == LOOPBACK_INDEX;
        return read_headers(buffer, packet, &packet->remote, &packet->local);
    }
    packet->on_loopback = buffer->ifindex == LOOPBACK_INDEX;
    return read_headers(buffer, packet, &packet->local, &packet->remote);
}

SUBPROGRAM int packet_is_mutable(struct __sk_buff *buffer) {
    __u64 raw = as_number(buffer);
    __u64 shared = POINTER(sk_buff, raw, head) + FIELD(sk_buff, raw, end);

    return FIELD(skb_shared_info, shared, flags) & (SKBFL_ZEROCOPY_ENABLE | SKBFL_SHARED_FRAG);
}

SUBPROGRAM int packet_receiver(struct __sk_buff *buffer, int slot, const struct endpoint *from,
                               const struct endpoint *to) {
    return from && to ? find_receiver(buffer, slot, from, to) : RECEIVER_OTHER;
}

SUBPROGRAM int refuse_packet(struct packet *packet, enum reason reason, __u32 flags) {
    if (!packet)
        return 0;
    struct decision *decision = packet_decision(packet, &packet->remote, flags | DECISION_ANY_TASK);

    decision->reason = reason;
    return decide(decision);
}

SUBPROGRAM int pay_for_packet(struct packet *packet) {
    const struct agent_settings *agent = packet ? settings_of(packet->slot) : 0;

    if (!agent)
        return 0;
    if (is_learning(packet->slot) ||
        bucket_take_capped(packet->slot, BUCKET_BYTES, packet->payload_size, agent->send_per_minute))
        return 1;
    return refuse_packet(packet, REASON_SEND_CAP, 0);
}

SUBPROGRAM int socket_may_pass(const struct socket_state *state) {
    return state &&
           (tier_of(state->slot).tier >= state->needs || (!(state->flags & SOCKET_CUT) && is_learning(state->slot)));
}
