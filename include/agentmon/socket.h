/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the hooks keep with each of an agent's sockets. The daemon reads it to find those that it should reset. */

#include "agentmon/endpoint.h"

#define SOCKET_CLEARED (1U << 0)  /* `needs` covers every address that it was given, whatever NAT makes of them */
#define SOCKET_STRAY (1U << 1)    /* it was given an address that is not cleared: each packet is judged */
#define SOCKET_UNTOLD (1U << 2)   /* UDP: `peer` is recorded when the first datagram leaves */
#define SOCKET_RESOLVER (1U << 3) /* it has addressed a resolver, and carries nothing but DNS */
#define SOCKET_AWAITS_SNI (1U << 4)
#define SOCKET_OWN (1U << 5)     /* both ends are the agent's */
#define SOCKET_INBOUND (1U << 6) /* a listener, or accepted from one */
#define SOCKET_CUT (1U << 7)     /* a packet has been stopped, and that has been recorded */

#define TOLD_PEERS 16

struct socket_state {
    __u64 serial; /* of its agent */
    __u32 flags;
    __u16 slot;
    __u8 needs;              /* the lowest tier at which its packets pass; TIER_NONE if at none */
    __u8 needs_unnamed;      /* the same, if its TLS server name turns out not to be allowed */
    __u32 policy_tag;        /* under which `needs` was found */
    __u32 rule;              /* the name rule that let it through, or 0. It outlasts the learned address */
    struct endpoint peer;    /* as the program named it in connect */
    struct endpoint sent_to; /* UDP: the latest address given to sendto */
    __u32 told[TOLD_PEERS];  /* UDP: fingerprints of the latest peers that have been recorded and counted */
};

_Static_assert(sizeof(struct socket_state) == 64 + 4 * TOLD_PEERS, "no holes");
