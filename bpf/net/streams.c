/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "streams.h"
#include "../core/buckets.h"
#include "agentmon/address.h"
#include "destination.h"
#include "sockets.h"

#define KNOCKS_RECORDED_PER_MINUTE 600

static __always_inline bool peer_is_own(struct __sk_buff *buffer, const struct packet *packet) {
    return packet->on_loopback &&
           packet_receiver(buffer, packet->slot, &packet->local, &packet->remote) == RECEIVER_OWN;
}

/* In practice, a listener admits only the node itself, so that probes pass and nothing else does. */
SUBPROGRAM __u32 listener_grant(const struct packet *packet) {
    const struct agent_settings *agent = packet ? settings_of(packet->slot) : 0;

    if (!agent)
        return 0;
    __u32 grant = match_listen(agent->ruleset, &packet->local);
    if (packet->on_loopback || (host_grant(&packet->remote) & HOST_NODE))
        return grant;
    if ((agent->flags & AGENT_SIMULATED) && address_is_public(&packet->remote))
        return 0;
    return grant & GRANT(ACCESS_CONNECT, TIER_LEASHED);
}

static __always_inline struct decision *describe_caller(struct packet *packet, __u8 flags) {
    struct decision *decision = packet_decision(packet, &packet->local, flags | DECISION_BLAMELESS | DECISION_NO_TASK);

    decision->grant = listener_grant(packet);
    decision->action = ACTION_LISTEN;
    decision->text = as_number(packet->remote.address);
    decision->text_size = sizeof(packet->remote.address);
    return decision;
}

SUBPROGRAM int stream_knocks(struct __sk_buff *buffer, struct packet *packet, struct socket_state *listener) {
    struct standing *standing = packet ? standing_of(packet->slot) : 0;

    if (!standing || !listener)
        return 0;
    /* Each accepted socket starts with a copy of this. */
    listener->flags = SOCKET_INBOUND;
    listener->needs = TIER_PRACTICE;
    if (peer_is_own(buffer, packet))
        return 1;

    struct decision *decision = describe_caller(packet, 0);
    /*
     * An outsider's flood must not use up the agent's share of the ring. So whoever is let in is recorded only after
     * the handshake, and only so many are of those turned away.
     */
    if (decision_allows(decision))
        return 1;
    if (bucket_take(packet->slot, tier_now(standing).epoch, BUCKET_KNOCKS, 1, KNOCKS_RECORDED_PER_MINUTE))
        return decide(decision);
    __sync_fetch_and_add(&standing->unrecorded, 1);
    return 0;
}

SUBPROGRAM int stream_admit(struct packet *packet, struct socket_state *state) {
    if (!packet || !state)
        return 0;
    struct decision *decision = describe_caller(packet, DECISION_RESETS);
    int allowed = decide(decision);
    state->peer = packet->remote;
    state->needs = allowed ? decision_tier(decision) : TIER_NONE;
    state->flags = SOCKET_INBOUND | SOCKET_CLEARED | (allowed ? 0 : SOCKET_CUT);
    return allowed;
}

SUBPROGRAM int stream_judge(struct packet *packet, struct socket_state *state) {
    if (!packet || !state)
        return 0;
    struct decision *decision = packet_decision(
        packet, &packet->remote, (packet_opens(packet) ? 0 : DECISION_BLAMELESS) | DECISION_ANY_TASK | DECISION_RESETS);
    enum tier unnamed = destination_judge(decision);

    /* Joined midway, a stream cannot be read. */
    if (is_resolver(&packet->remote) ||
        (!packet_opens(packet) && packet->remote.port == TLS_PORT && unnamed == TIER_NONE))
        decision->grant = 0;
    int allowed = connection_decide(decision, state, unnamed);

    if (!packet_opens(packet) && packet->remote.port != TLS_PORT)
        state->flags &= ~SOCKET_AWAITS_SNI;
    return allowed;
}

/* The first search, from no port, finds a listener that a closed connection's remains would hide from the second. */
static __always_inline bool opens_to_own(struct __sk_buff *buffer, const struct packet *packet) {
    struct endpoint anyone = {0};

    if (!packet->on_loopback)
        return false;
    int listener = packet_receiver(buffer, packet->slot, &anyone, &packet->remote);
    return listener == RECEIVER_OWN_GATEWAY ||
           (listener < RECEIVER_OTHER &&
            packet_receiver(buffer, packet->slot, &packet->local, &packet->remote) < RECEIVER_OTHER);
}

SUBPROGRAM int stream_classify(struct __sk_buff *buffer, const struct packet *packet,
                               const struct socket_state *state) {
    struct endpoint anyone = {0};

    if (!packet || !state)
        return STREAM_OUTBOUND;
    if (packet_opens(packet) ? opens_to_own(buffer, packet) : peer_is_own(buffer, packet))
        return STREAM_OWN;
    if (!packet_opens(packet) &&
        ((state->flags & SOCKET_INBOUND) ||
         packet_receiver(buffer, packet->slot, &anyone, &packet->local) == RECEIVER_OWN_LISTENER))
        return STREAM_ACCEPTED;
    return STREAM_OUTBOUND;
}

SUBPROGRAM int stream_cut(struct packet *packet, struct socket_state *state) {
    if (!packet || !state || (state->flags & SOCKET_CUT))
        return 0;
    bool accepted = state->flags & SOCKET_INBOUND;
    struct decision *decision = packet_decision(packet, accepted ? &packet->local : &state->peer,
                                                DECISION_BLAMELESS | DECISION_ANY_TASK | DECISION_RESETS);

    decision->grant = GRANT(ACCESS_CONNECT, state->needs & 3);
    decision->action = accepted ? ACTION_LISTEN : ACTION_CONNECT;
    decision->reason = REASON_CUT;
    socket_set(state, SOCKET_CUT);
    return decide(decision);
}
