/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/match.h"
#include "../core/verdict.h"

#define TCP_SYN 0x02
#define TCP_RST 0x04
#define TCP_ACK 0x10

/* The headers of a packet that leaves an agent, or comes to one. */
struct packet {
    struct endpoint local, remote;
    __u32 slot;
    __u32 sequence; /* of the payload's first byte */
    __u32 payload_at, payload_size;
    __u8 tcp_flags;
    __u8 inbound;
    __u8 on_loopback;
    __u8 asks_expected_name; /* it is a query that a trusted resolver could be asked at no cost */
    /* Room for the steps that judge it, to keep this off the stack. */
    struct decision decision;
};

/* Begins the packet's decision anew. */
static __always_inline struct decision *packet_decision(struct packet *packet, const struct endpoint *endpoint,
                                                        __u8 flags) {
    struct decision *decision = &packet->decision;

    __builtin_memset(decision, 0, sizeof(*decision));
    decision->slot = packet->slot;
    decision->action = ACTION_CONNECT;
    decision->flags = flags;
    decision->target_kind = TARGET_IS_ENDPOINT;
    decision->endpoint = *endpoint;
    return decision;
}

/* Returns 0 for anything but plain TCP and UDP. IP options and extension headers can name another first hop. */
int packet_read(struct __sk_buff *buffer, struct packet *packet);

/* Whether the sender can still change the payload after it has been read: zero-copy sends and splice. */
int packet_is_mutable(struct __sk_buff *buffer);

/* An enum receiver, for a packet from `from` to `to`. */
int packet_receiver(struct __sk_buff *buffer, int slot, const struct endpoint *from, const struct endpoint *to);

/* Records why, and returns 0. `flags` are a decision's. */
int refuse_packet(struct packet *packet, enum reason reason, __u32 flags);

/* Counts the payload against sendPerMinute. Returns 0 if the packet must not leave. */
int pay_for_packet(struct packet *packet);

/* With no IP option or extension header. Returns false also where that is not seen at a glance. */
static __always_inline bool packet_is_plain_tcp(const struct __sk_buff *buffer) {
    const __u8 *ip = (const __u8 *)(long)buffer->data;

    if (ip + 10 > (const __u8 *)(long)buffer->data_end)
        return false;
    return ip[0] == 0x45 ? ip[9] == PROTOCOL_TCP : ip[0] >> 4 == 6 && ip[6] == PROTOCOL_TCP;
}

static __always_inline bool packet_opens(const struct packet *packet) {
    return (packet->tcp_flags & (TCP_SYN | TCP_ACK)) == TCP_SYN;
}
