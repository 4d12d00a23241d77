/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/hints.h"
#include "agentmon/address.h"

/* Whether the message, a struct msghdr, is a query that should come back to its socket. */
int wants_echo(__u32 slot, __u64 socket, __u64 message);

/* Only the LSM hook sees the message, and only the program that follows it can redirect it. */
static __always_inline void echo_ask(__u64 socket, bool is_wanted) {
    hint_leave(is_wanted ? socket : 0, 0);
}

static __always_inline bool echo_is_asked(__u64 socket) {
    return hint_take(0) == socket;
}

static __always_inline void echo_redirect(struct bpf_sock_addr *call, bool ipv6) {
    if (ipv6) {
        call->user_ip6[0] = call->user_ip6[1] = call->user_ip6[2] = 0;
        call->user_ip6[3] = bpf_htonl(1);
    } else {
        call->user_ip4 = bpf_htonl(IPV4(127, 0, 0, 1));
    }
    call->user_port = bpf_htons(call->sk->src_port);
}
