/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "packet.h"

#define TCP_URG 0x20

/* The receiver takes an urgent byte out of the stream, and so reads another message than a parser here does. */
static __always_inline bool segment_is_urgent(const struct packet *packet) {
    return packet->tcp_flags & TCP_URG;
}
