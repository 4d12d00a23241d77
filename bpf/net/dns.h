/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* An agent's traffic with a trusted resolver. Each returns 1 if the packet may pass. */

#include "agentmon/socket.h"
#include "dns_work.h"
#include "packet.h"

#define MAX_PENDING 256

/* What one socket has asked. */
struct dialogue {
    __u32 asked;
    __u32 pending[MAX_PENDING]; /* fingerprints; 0 once answered */
    /* Over TCP: how far each direction has been read, and the answer that is under way. */
    __u32 next_out, next_in;
    __u32 opens, name_length;
    struct dns_parser parser;
};

struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct dialogue);
} dialogues __weak SEC(".maps");

/* For a datagram to port 53 of any other address. It decides nothing. */
int dns_asks_expected_name(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work);

int dns_datagram_leaves(struct __sk_buff *buffer, struct packet *packet, struct dns_work *work);
int dns_datagram_arrives(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work);
int dns_segment_leaves(struct __sk_buff *buffer, struct packet *packet, struct dns_work *work,
                       struct socket_state *state);
int dns_segment_arrives(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work);
