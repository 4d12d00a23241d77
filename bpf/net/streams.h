/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* TCP. */

#include "agentmon/socket.h"
#include "packet.h"

/* Someone asks an agent's listener for a connection. Returns 1 if it is let in. */
int stream_knocks(struct __sk_buff *buffer, struct packet *packet, struct socket_state *listener);

enum stream_kind {
    STREAM_OUTBOUND,
    STREAM_ACCEPTED,
    STREAM_OWN, /* both ends are the agent's */
};

/* Returns an enum stream_kind. */
int stream_classify(struct __sk_buff *buffer, const struct packet *packet, const struct socket_state *state);

/* Decides an accepted connection at its first packet, and marks its socket. */
int stream_admit(struct packet *packet, struct socket_state *state);

/* For a connection that connect.c did not clear. The packet has the address after NAT, which is all there is to go by.
 */
int stream_judge(struct packet *packet, struct socket_state *state);

/* Records the first packet that is stopped, and so asks the daemon to reset the connection. */
int stream_cut(struct packet *packet, struct socket_state *state);
