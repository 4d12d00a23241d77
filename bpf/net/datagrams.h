/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* UDP. */

#include "../core/verdict.h"
#include "agentmon/socket.h"
#include "packet.h"

int datagram_is_dns(const struct packet *packet, const struct socket_state *state);

/* Whether it goes back to its own socket: see echo.c. */
int datagram_is_echo(struct __sk_buff *buffer, const struct packet *packet);

int peer_was_told(const struct decision *decision, const struct socket_state *state);
int peer_note_told(const struct decision *decision, struct socket_state *state);

/* As `decide`, but a peer that is allowed is recorded, and counts as a connect, only once for each socket. */
static __always_inline int datagram_decide(struct decision *decision, struct socket_state *state) {
    return peer_was_told(decision, state) || (decide(decision) && peer_note_told(decision, state));
}

/* For all but DNS. Both give 1 if the packet may pass. */
int datagram_leaves(struct __sk_buff *buffer, struct packet *packet, struct socket_state *state);
int datagram_arrives(struct __sk_buff *buffer, struct packet *packet, struct socket_state *state);
