/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "datagrams.h"
#include "../core/fingerprint.h"
#include "agentmon/address.h"
#include "destination.h"
#include "lookup.h"
#include "sockets.h"

static __always_inline bool is_cleared(const struct packet *packet, const struct socket_state *state) {
    return (state->flags & (SOCKET_CLEARED | SOCKET_STRAY)) == SOCKET_CLEARED && socket_may_pass(state);
}

SUBPROGRAM int datagram_is_dns(const struct packet *packet, const struct socket_state *state) {
    if (!packet || !state)
        return 0;
    return !packet->inbound && is_cleared(packet, state) ? state->flags & SOCKET_RESOLVER
                                                         : is_resolver(&packet->remote);
}

SUBPROGRAM int datagram_is_echo(struct __sk_buff *buffer, const struct packet *packet) {
    return packet && packet->on_loopback && packet->remote.port == packet->local.port &&
           packet_receiver(buffer, packet->slot, &packet->local, &packet->remote) == RECEIVER_OWN;
}

SUBPROGRAM __u32 peer_fingerprint(const struct decision *decision) {
    const struct agent_settings *agent = decision ? settings_of(decision->slot) : 0;

    return agent ? mix_text(agent->seed, as_number(&decision->endpoint), sizeof(decision->endpoint)) | 1 : 1;
}

SUBPROGRAM int peer_was_told(const struct decision *decision, const struct socket_state *state) {
    __u32 peer = peer_fingerprint(decision);

    for (int i = 0; state && i < TOLD_PEERS; i++)
        if (state->told[i] == peer)
            return decision && decision_allows(decision);
    return 0;
}

SUBPROGRAM int peer_note_told(const struct decision *decision, struct socket_state *state) {
    if (!state)
        return 0;
    for (int i = TOLD_PEERS - 1; i > 0; i--)
        state->told[i] = state->told[i - 1];
    state->told[0] = peer_fingerprint(decision);
    return 1;
}

/* With no `state`, nothing is recorded. */
SUBPROGRAM int judge_peer(struct packet *packet, const struct endpoint *peer, struct socket_state *state) {
    if (!packet || !peer)
        return 0;
    struct decision *decision = packet_decision(packet, peer, DECISION_ANY_TASK);

    destination_judge(decision);
    /* Its resolv.conf named that resolver: it has just changed, or is a container's. */
    if (packet->asks_expected_name && !(decision->grant & (GRANT_NO_ACCESS | GRANT(ACCESS_CONNECT, TIER_PRACTICE)))) {
        decision->reason = REASON_UNKNOWN_RESOLVER;
        if (excuse_once_more(decision->slot, peer_fingerprint(decision)))
            decision->flags |= DECISION_BLAMELESS;
    }
    return state ? datagram_decide(decision, state) : decision_allows(decision);
}

static __always_inline bool stays_within(struct __sk_buff *buffer, const struct packet *packet) {
    if (!packet->on_loopback || (address_word(&packet->remote, 3) >> 28 >= 14 && endpoint_is_ipv4(&packet->remote)))
        return false;
    enum receiver receiver = packet_receiver(buffer, packet->slot, &packet->local, &packet->remote);
    return receiver == RECEIVER_OWN ||
           (receiver == RECEIVER_NONE && !packet->inbound && address_is_loopback(&packet->remote));
}

SUBPROGRAM int datagram_leaves(struct __sk_buff *buffer, struct packet *packet, struct socket_state *state) {
    if (!packet || !state)
        return 0;
    if (!is_cleared(packet, state)) {
        if (stays_within(buffer, packet))
            return 1;
        if (!judge_peer(packet, &packet->remote, state))
            return 0;
        socket_set(state, SOCKET_STRAY);
        state->sent_to = packet->remote;
    } else if (state->flags & SOCKET_UNTOLD) {
        if (!judge_peer(packet, &state->peer, state))
            return 0;
        socket_clear(state, SOCKET_UNTOLD);
    }
    return pay_for_packet(packet);
}

/* Only what could be a reply gets in. Anyone can send a datagram, so turning one away is not recorded. */
SUBPROGRAM int datagram_arrives(struct __sk_buff *buffer, struct packet *packet, struct socket_state *state) {
    if (!packet || !state)
        return 0;
    if (is_cleared(packet, state) &&
        (same_endpoint(&state->peer, &packet->remote) || same_endpoint(&state->sent_to, &packet->remote)))
        return 1;
    return stays_within(buffer, packet) || judge_peer(packet, &packet->remote, 0);
}
