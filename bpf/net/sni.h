/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "agentmon/socket.h"
#include "hello.h"
#include "packet.h"
#include "sites.h"

struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct hello);
} hellos __weak SEC(".maps");

/* Reads on in a connection that was allowed by name, until it is known which site it asks for. Returns 1 if it may
 * pass.
 */
int sni_segment_leaves(struct __sk_buff *buffer, struct packet *packet, struct site_work *work,
                       struct socket_state *state);
