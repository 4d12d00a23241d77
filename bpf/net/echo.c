/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Lets musl fail fast. Other resolvers give up when a query cannot be sent; musl ignores that and waits five seconds,
 * and no hook here can make up a reply. But musl takes its own query for an answer without addresses. So a query of its
 * that is about to be refused is sent back to its own socket, and made to look as if it came from the resolver.
 *
 * This only chooses where the query goes. It reads memory that the agent can change, and so decides nothing: dns.c
 * judges the packet itself, wherever it is sent.
 */

#include "echo.h"
#include "../core/scratch.h"
#include "destination.h"
#include "dns_work.h"
#include "sockets.h"

#define MAX_MUSL_QUERY_BYTES 280

struct peek {
    struct dns_work *work;
    __u64 query;
};

static long peek_step(__u32 turn, struct peek *peek) {
    struct dns_work *work = peek->work;

    if (dns_window_is_spent(work)) {
        __u64 last = dns_window_move(work);

        if (last < DNS_WINDOW_BYTES)
            bpf_probe_read_user(work->window, last + 1, (const void *)(peek->query + work->at));
    }
    return dns_step(work) != DNS_PROGRESS;
}

SUBPROGRAM int would_be_refused(struct dns_work *work, __u32 slot, __u64 query, __u32 size) {
    struct peek peek = {work, query};

    if (!work)
        return 0;
    dns_work_begin(work, slot, 0, size);
    dns_begin(&work->parser, size);
    bpf_loop(size + 1, peek_step, &peek, 0);
    if (work->event != DNS_QUESTION)
        return 0;
    lookup_judge(&work->lookup, slot, &work->parser);
    return !decision_allows(&work->lookup.decision);
}

/* It sends with MSG_NOSIGNAL, on an unconnected socket whose port the kernel chose. */
static __always_inline bool is_like_musl(__u64 socket, __u64 message) {
    __u64 address = POINTER(msghdr, message, msg_name);
    struct sock *raw = (struct sock *)socket;
    __be16 port = 0;

    read_kernel(&port, sizeof(port), address + sizeof(__u16));
    return port == bpf_htons(DNS_PORT) && (FIELD(msghdr, message, msg_flags) & MSG_NOSIGNAL) &&
           !(BPF_CORE_READ_BITFIELD_PROBED(raw, sk_userlocks) & SOCK_BINDPORT_LOCK);
}

SUBPROGRAM int wants_echo(__u32 slot, __u64 socket, __u64 message) {
    if (!is_like_musl(socket, message))
        return 0;
    __u64 size = FIELD(msghdr, message, msg_iter.count);
    __u64 query = POINTER(msghdr, message, msg_iter.ubuf);

    /* Otherwise the same word points to an iovec, which begins with the buffer's address. */
    if (FIELD(msghdr, message, msg_iter.iter_type) != bpf_core_enum_value(enum iter_type, ITER_UBUF))
        read_kernel(&query, sizeof(query), query);
    if (!size || size > MAX_MUSL_QUERY_BYTES)
        return 0;
    __u32 buffer = scratch_claim(slot);
    int refused = would_be_refused(scratch_as(struct dns_work, buffer), slot, query, size);
    scratch_release(buffer);
    return refused;
}

/* For a datagram from loopback: the resolver that it was meant for, if it is an echo. */
static __always_inline const struct endpoint *echoed_resolver(struct bpf_sock_addr *call) {
    struct bpf_sock *socket = call->sk;
    const struct socket_state *state = bpf_sk_storage_get(&sockets, socket, 0, 0);

    return state && (state->flags & SOCKET_RESOLVER) && bpf_ntohs(call->user_port) == socket->src_port ? &state->sent_to
                                                                                                       : 0;
}

SEC("cgroup/recvmsg4")
int net_echo4(struct bpf_sock_addr *call) {
    const struct endpoint *resolver = bpf_ntohl(call->user_ip4) >> 24 == 127 ? echoed_resolver(call) : 0;

    if (resolver) {
        call->user_ip4 = resolver->address[3];
        call->user_port = bpf_htons(DNS_PORT);
    }
    return 1;
}

SEC("cgroup/recvmsg6")
int net_echo6(struct bpf_sock_addr *call) {
    struct endpoint source = {.address = {call->user_ip6[0], call->user_ip6[1], call->user_ip6[2], call->user_ip6[3]}};
    const struct endpoint *resolver = address_is_loopback(&source) ? echoed_resolver(call) : 0;

    if (resolver) {
        call->user_ip6[0] = resolver->address[0];
        call->user_ip6[1] = resolver->address[1];
        call->user_ip6[2] = resolver->address[2];
        call->user_ip6[3] = resolver->address[3];
        call->user_port = bpf_htons(DNS_PORT);
    }
    return 1;
}
