/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Sees every packet of an agent, both ways. This is the backstop for connect.c, and where a demotion cuts.
 *
 * A program may nest eight calls, with 512 bytes of stack in all. So what is known of the packet lies in a buffer, and
 * the steps are called from here, one after another, and do not call each other.
 */

#include "../core/scratch.h"
#include "datagrams.h"
#include "destination.h"
#include "dns.h"
#include "inherit.h"
#include "sni.h"
#include "sockets.h"
#include "streams.h"

struct packet_work {
    struct packet packet;
    struct dns_work dns;
    struct site_work site;
};

/* After `policy apply`. A connection that was let through outlasts its address, as it did before. */
SUBPROGRAM int socket_review(struct packet *packet, struct socket_state *state) {
    const struct agent_settings *agent = packet ? settings_of(packet->slot) : 0;

    if (!agent || !state || state->policy_tag == agent->policy_tag)
        return 0;
    state->policy_tag = agent->policy_tag;
    if ((state->flags & (SOCKET_CLEARED | SOCKET_RESOLVER | SOCKET_CUT)) != SOCKET_CLEARED)
        return 0;
    if (packet->remote.protocol == PROTOCOL_UDP) {
        socket_set(state, SOCKET_STRAY);
    } else if (state->flags & SOCKET_INBOUND) {
        socket_clear(state, SOCKET_CLEARED);
    } else {
        struct decision *decision = packet_decision(packet, &state->peer, 0);

        state->needs_unnamed = destination_judge(decision);
        /* Newer answers have pushed its address out. */
        if (!decision->text_size && decision->reason != REASON_SIMULATED) {
            decision->reason = REASON_LISTED;
            decision->grant |= match_name_port(agent->ruleset, state->rule, &state->peer);
        }
        if (decision->reason != REASON_LAPSED)
            state->needs = decision_tier(decision);
    }
    return 0;
}

/* A demoted agent's serial, to its tier when it ended. The daemon writes this as it frees the slot. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4 * MAX_AGENTS);
    __type(key, __u64);
    __type(value, __u32);
} last_tiers SEC(".maps");

/*
 * An ended agent's connections can linger with unsent data, in a network namespace that the daemon can no longer find.
 * Those that had been stopped stay so, as do those that would have been at their next packet. One that is still open
 * belongs to a process whose label was removed.
 */
static __always_inline bool leftover_is_stopped(const struct socket_state *state, bool open) {
    const __u32 *last_tier = open ? 0 : bpf_map_lookup_elem(&last_tiers, &state->serial);

    return (state->flags & (SOCKET_CUT | SOCKET_AWAITS_SNI | SOCKET_RESOLVER)) ||
           (last_tier && *last_tier < state->needs);
}

static __always_inline int judge_leftover(struct __sk_buff *buffer, struct packet *packet) {
    return !packet_read(buffer, packet) || packet->inbound || packet->remote.protocol != PROTOCOL_TCP ||
           !packet->payload_size;
}

static __always_inline int judge_datagram(struct __sk_buff *buffer, struct packet_work *work,
                                          struct socket_state *state, bool inbound) {
    struct packet *packet = &work->packet;

    if (!datagram_is_dns(packet, state)) {
        if (inbound)
            return datagram_arrives(buffer, packet, state);
        if (packet->remote.port == DNS_PORT)
            packet->asks_expected_name = dns_asks_expected_name(buffer, packet, &work->dns);
        return datagram_leaves(buffer, packet, state);
    }
    if (inbound)
        return dns_datagram_arrives(buffer, packet, &work->dns);
    int allowed = dns_datagram_leaves(buffer, packet, &work->dns);
    return datagram_is_echo(buffer, packet) || (allowed && pay_for_packet(packet));
}

static __always_inline int judge_segment(struct __sk_buff *buffer, struct packet_work *work, struct socket_state *state,
                                         bool inbound) {
    struct packet *packet = &work->packet;
    /* That a connection stays among the agent's own sockets was only a guess until its first packet. */
    bool unsure =
        !(state->flags & SOCKET_CLEARED) && (!(state->flags & SOCKET_OWN) || (!inbound && packet_opens(packet)));

    if (unsure) {
        enum stream_kind kind = stream_classify(buffer, packet, state);

        if (kind == STREAM_OWN)
            state->flags = SOCKET_OWN;
        else if (kind == STREAM_ACCEPTED)
            stream_admit(packet, state);
        else
            stream_judge(packet, state);
    }
    if (state->flags & SOCKET_OWN)
        return 1;
    if (!socket_may_pass(state))
        return stream_cut(packet, state);
    if (inbound)
        return !(state->flags & SOCKET_RESOLVER) || dns_segment_arrives(buffer, packet, &work->dns);
    if ((state->flags & SOCKET_RESOLVER) && !dns_segment_leaves(buffer, packet, &work->dns, state))
        return 0;
    if ((state->flags & SOCKET_AWAITS_SNI) && !sni_segment_leaves(buffer, packet, &work->site, state))
        return 0;
    return !packet->payload_size || pay_for_packet(packet);
}

/* Nothing else in a plain segment's headers can count against it, at a connection that may go on as it is. */
static __always_inline bool takes_any_segment(const struct bpf_sock *socket, const struct socket_state *state,
                                              const struct standing *standing) {
    if (socket->type != SOCK_STREAM || socket->protocol != PROTOCOL_TCP || socket->state == BPF_TCP_LISTEN ||
        (state->flags & ~SOCKET_INBOUND) != SOCKET_CLEARED)
        return false;
    const struct agent_settings *agent = settings_of(state->slot);

    return agent && state->policy_tag == agent->policy_tag && tier_now(standing).tier >= state->needs;
}

/* `state` is null unless the socket is known to be this agent's. */
static __always_inline int judge_agents_packet(struct __sk_buff *buffer, struct packet_work *work,
                                               struct bpf_sock *socket, struct socket_state *state, bool inbound) {
    struct packet *packet = &work->packet;

    /* A network namespace's own sockets, for neighbour discovery and resets, have the cgroup of whoever made it. */
    if (socket->type == SOCK_RAW && is_kernel_socket(as_number(socket)))
        return 1;
    if (!packet_read(buffer, packet) || socket->protocol != packet->remote.protocol || socket->type == SOCK_RAW)
        return !inbound && refuse_packet(packet, REASON_UNSUPPORTED_PROTOCOL, DECISION_BLAMELESS);
    if (packet->tcp_flags & TCP_RST)
        return 1;
    /* Or an agent could answer its own queries. */
    if (!inbound && packet->payload_size && is_resolver(&packet->local))
        return refuse_packet(packet, REASON_POSES_AS_RESOLVER, DECISION_BLAMELESS);

    state = state ?: socket_state_of(socket, packet->slot, SOCKET_STRAY);
    if (!state)
        return 0;
    socket_review(packet, state);
    if (packet->remote.protocol == PROTOCOL_UDP)
        return judge_datagram(buffer, work, state, inbound);
    if (socket->state == BPF_TCP_LISTEN)
        return !inbound || !packet_opens(packet) || stream_knocks(buffer, packet, state);
    return judge_segment(buffer, work, state, inbound);
}

static __always_inline int judge_packet(struct __sk_buff *buffer, bool inbound) {
    struct bpf_sock *socket = buffer->sk;

    /* What has no full socket is the kernel answering a handshake that was let in. */
    socket = socket ? bpf_sk_fullsock(socket) : 0;
    if (!socket)
        return 1;
    inherit_socket(socket);
    struct socket_state *state = bpf_sk_storage_get(&sockets, socket, 0, 0);
    const struct standing *standing = state ? standing_of(state->slot) : 0;
    bool known = standing && standing->serial == state->serial;
    if (inbound && known && takes_any_segment(socket, state, standing) && packet_is_plain_tcp(buffer))
        return 1;
    int slot = known ? state->slot : agent_of_packet(buffer);

    if (slot == BYSTANDER && !(state && leftover_is_stopped(state, socket->state == BPF_TCP_ESTABLISHED)))
        return 1;
    __u32 number = scratch_claim(slot);
    struct packet_work *work = scratch_as(struct packet_work, number);
    int passes = 0;

    if (work) {
        __builtin_memset(&work->packet, 0, __builtin_offsetof(struct packet, decision));
        work->packet.slot = slot;
        work->packet.inbound = inbound;
        passes = slot == BYSTANDER ? judge_leftover(buffer, &work->packet)
                                   : judge_agents_packet(buffer, work, socket, known ? state : 0, inbound);
    } else {
        count_unjudged(slot);
    }
    scratch_release(number);
    return passes;
}

SEC("cgroup_skb/egress")
int net_egress(struct __sk_buff *buffer) {
    return one_if(judge_packet(buffer, false));
}

SEC("cgroup_skb/ingress")
int net_ingress(struct __sk_buff *buffer) {
    return one_if(judge_packet(buffer, true));
}
