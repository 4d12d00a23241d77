/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Judges the addresses that an agent gives to connect and sendto. Here a refusal fails the call at once, and the
 * address is the one that the program named; boundary.c holds each packet to what was found here.
 */

#include "../core/scratch.h"
#include "agentmon/address.h"
#include "datagrams.h"
#include "destination.h"
#include "echo.h"
#include "inherit.h"
#include "sockets.h"

static __always_inline void read_address(const struct bpf_sock_addr *call, bool ipv6, struct endpoint *endpoint) {
    if (ipv6) {
        endpoint->address[0] = call->user_ip6[0];
        endpoint->address[1] = call->user_ip6[1];
        endpoint->address[2] = call->user_ip6[2];
        endpoint->address[3] = call->user_ip6[3];
    } else {
        endpoint->address[2] = IPV4_MAPPED_WORD;
        endpoint->address[3] = call->user_ip4;
    }
    endpoint->port = bpf_ntohs(call->user_port);
    endpoint->protocol = call->type == SOCK_STREAM ? PROTOCOL_TCP : PROTOCOL_UDP;
}

/*
 * An agent's own sockets are free to it, and so is finding that nothing listens on loopback. This is a first guess: the
 * packet shows whether it really stays there.
 */
SUBPROGRAM int seems_own(struct bpf_sock_addr *call, const struct decision *decision) {
    if (!decision || (decision->grant & GRANT_TRIPWIRE))
        return 0;
    bool loopback = address_is_loopback(&decision->endpoint);
    bool listed = decision_is_listed(decision);
    struct endpoint from = {0}, to = decision->endpoint;

    if (listed && !loopback)
        return 0;
    if (address_is_unspecified(&to))
        to.address[3] = bpf_htonl(endpoint_is_ipv4(&to) ? IPV4(127, 0, 0, 1) : 1);
    /* A reply finds a connected client only if it is seen to come from the server. */
    if (to.protocol == PROTOCOL_UDP) {
        from = to;
        from.port = call->sk->src_port;
    }
    enum receiver receiver = find_receiver(call, decision->slot, &from, &to);
    return receiver == RECEIVER_NONE ? loopback && !listed : receiver < RECEIVER_OTHER;
}

/*
 * Returns what listens on the loopback port that the call now names. If the agent asked for its gateway, that is its
 * own listener, or else port 0, on which nothing can listen: whoever has the listener's old port gets no connection.
 */
SUBPROGRAM int steer_to_gateway(struct bpf_sock_addr *call, struct decision *decision) {
    const volatile struct standing *standing = decision ? standing_of(decision->slot) : 0;

    if (!standing || !endpoint_is_ipv4(&decision->endpoint) || !address_is_loopback(&decision->endpoint))
        return RECEIVER_NONE;
    union gateway_word gateway = {standing->gateway};
    struct endpoint anyone = {0}, to = decision->endpoint;

    if (address_is_unspecified(&to))
        to.address[3] = bpf_htonl(IPV4(127, 0, 0, 1));
    bool is_asked = gateway.bits && to.port == gateway.named_port && address_word(&to, 3) == IPV4(127, 0, 0, 1);
    if (is_asked)
        to.port = gateway.real_port;
    enum receiver receiver = find_receiver(call, decision->slot, &anyone, &to);
    if (!is_asked)
        return receiver;
    call->user_port = receiver == RECEIVER_OWN_GATEWAY ? bpf_htons(to.port) : 0;
    return RECEIVER_OWN_GATEWAY;
}

SUBPROGRAM int judge_stream(struct bpf_sock_addr *call, struct decision *decision, struct socket_state *state) {
    if (!decision || !state)
        return 0;
    state->peer = decision->endpoint;
    if (is_resolver(&decision->endpoint) && may_resolve(decision->slot)) {
        state->flags = SOCKET_CLEARED | SOCKET_RESOLVER;
        state->needs = TIER_LEASHED;
        return 1;
    }
    enum tier unnamed = destination_judge(decision);
    if (is_resolver(&decision->endpoint)) {
        decision->grant = GRANT(ACCESS_CONNECT, TIER_LEASHED);
        decision->reason = REASON_LISTED;
        decide(decision);
        return 0;
    }
    int listener = steer_to_gateway(call, decision);
    if (listener == RECEIVER_OTHER_GATEWAY)
        decision->reason = REASON_FOREIGN_SOCKET;
    if (listener != RECEIVER_OWN_GATEWAY && !seems_own(call, decision))
        return connection_decide(decision, state, unnamed);
    state->flags = SOCKET_OWN;
    state->needs = TIER_PRACTICE;
    return 1;
}

/* Queries are filtered and other datagrams are not, so a socket that has both kinds is judged packet by packet. */
static __always_inline void clear_datagrams(struct socket_state *state, enum tier needs, __u32 kind) {
    if ((state->flags & SOCKET_CLEARED) && (state->flags & SOCKET_RESOLVER) != kind)
        socket_set(state, SOCKET_STRAY);
    if (state->needs < needs)
        state->needs = needs;
    socket_set(state, SOCKET_CLEARED | kind);
}

/* A UDP connect sends nothing, and resolvers use it only to sort addresses: it is neither refused nor recorded yet. */
SUBPROGRAM int judge_datagrams(struct bpf_sock_addr *call, struct decision *decision, struct socket_state *state,
                               bool sending) {
    if (!decision || !state)
        return 0;
    if (is_resolver(&decision->endpoint)) {
        clear_datagrams(state, TIER_PRACTICE, SOCKET_RESOLVER);
        state->sent_to = decision->endpoint;
        return 1;
    }
    if (sending && same_endpoint(&state->sent_to, &decision->endpoint) && socket_may_pass(state))
        return 1;

    destination_judge(decision);
    /* Whether a query is blamed depends on its name, which only the packet shows. */
    bool waits_for_packet = !sending || (decision->endpoint.port == DNS_PORT && !(decision->grant & GRANT_TRIPWIRE));

    if (seems_own(call, decision) || (waits_for_packet && !decision_allows(decision))) {
        socket_set(state, SOCKET_STRAY);
        return 1;
    }
    if (sending && !datagram_decide(decision, state))
        return 0;
    clear_datagrams(state, decision_tier(decision), 0);
    if (sending) {
        state->sent_to = decision->endpoint;
    } else {
        state->peer = decision->endpoint;
        socket_set(state, SOCKET_UNTOLD);
    }
    return 1;
}

static __always_inline int judge_address(struct bpf_sock_addr *call, struct decision *decision, bool ipv6,
                                         bool sending) {
    struct bpf_sock *socket = call->sk;
    struct socket_state *state = socket_state_of(socket, decision->slot, socket->dst_port ? SOCKET_STRAY : 0);

    read_address(call, ipv6, &decision->endpoint);
    inherit_address(decision);
    if (decision->endpoint.protocol == PROTOCOL_TCP)
        return judge_stream(call, decision, state);
    /* A connected send that carries control messages comes here with no address. */
    if (sending && decision->endpoint.port == 0)
        return 1;
    if (!state || !judge_datagrams(call, decision, state, sending))
        return 0;
    /* See echo.c. */
    if (sending && echo_is_asked(as_number(socket)) && is_resolver(&decision->endpoint))
        echo_redirect(call, ipv6);
    return 1;
}

static __always_inline int judge_call(struct bpf_sock_addr *call, bool ipv6, bool sending) {
    int slot = agent_of_socket(as_number(call->sk)), allowed = 0;

    if (slot == BYSTANDER)
        return 1;
    inherit_socket(call->sk);
    __u32 buffer = scratch_claim(slot);
    struct decision *decision = scratch_as(struct decision, buffer);

    if (decision) {
        *decision = (struct decision){.slot = slot};
        allowed = judge_address(call, decision, ipv6, sending);
    } else {
        count_unjudged(slot);
    }
    scratch_release(buffer);
    return one_if(allowed);
}

SEC("cgroup/connect4")
int net_connect4(struct bpf_sock_addr *call) {
    return judge_call(call, false, false);
}

SEC("cgroup/connect6")
int net_connect6(struct bpf_sock_addr *call) {
    return judge_call(call, true, false);
}

SEC("cgroup/sendmsg4")
int net_sendto4(struct bpf_sock_addr *call) {
    return judge_call(call, false, true);
}

SEC("cgroup/sendmsg6")
int net_sendto6(struct bpf_sock_addr *call) {
    return judge_call(call, true, true);
}
