/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Many hosts share an address, and the server name picks among them. The segment that would complete a wrong name never
 * leaves. What TLS then hides is beyond this: a Host header that differs, or an encrypted inner hello.
 */

#include "sni.h"
#include "destination.h"
#include "sockets.h"
#include "urgent.h"

struct reading {
    struct __sk_buff *buffer;
    struct tls_parser *parser;
    __u32 at, end;
    __u32 event;
};

SUBPROGRAM int tls_step(struct tls_parser *parser, __u8 byte, __u32 available, __u32 *used) {
    return parser && used ? tls_advance(parser, byte, available, used) : TLS_MALFORMED;
}

static long read_step(__u32 turn, struct reading *reading) {
    __u32 used = 0;
    __u8 byte = 0;

    bpf_skb_load_bytes(reading->buffer, reading->at, &byte, 1);
    reading->event = tls_step(reading->parser, byte, reading->end - reading->at, &used);
    reading->at += used;
    return reading->event != TLS_PROGRESS && reading->event != TLS_NAME;
}

static __always_inline __u32 server_name_grant(struct packet *packet, const struct host_name *name,
                                               const struct endpoint *server) {
    const struct agent_settings *agent = settings_of(packet->slot);

    if (!agent || name->odd)
        return 0;
    match_name(&packet->server_name, agent->ruleset, as_number(name->text), name->length);
    return match_name_port(agent->ruleset, packet->server_name.rule, server);
}

/* `name` is null where the hello has none to be read. */
SUBPROGRAM int judge_server_name(struct packet *packet, struct socket_state *state, const struct host_name *name) {
    if (!packet || !state)
        return 0;
    struct decision *decision = packet_decision(packet, &state->peer, DECISION_ANY_TASK | DECISION_RESETS);
    __u32 slot = packet->slot;

    if (name) {
        decision->target_kind = TARGET_IS_SERVER_NAME;
        decision->text = as_number(name->text);
        decision->text_size = name->length;
        decision->grant = server_name_grant(packet, name, &state->peer);
    } else {
        decision->reason = REASON_MISSING_SNI;
    }

    enum tier needs = lesser(decision_tier(decision), state->needs_unnamed);
    if (needs > state->needs)
        state->needs = needs;
    if ((tier_of(slot).tier >= needs || is_learning(slot)) && !(decision->grant & GRANT_TRIPWIRE))
        return 1;
    state->needs = TIER_NONE;
    socket_set(state, SOCKET_CUT);
    decide(decision);
    return 0;
}

SUBPROGRAM int sni_segment_leaves(struct __sk_buff *buffer, struct packet *packet, struct socket_state *state) {
    struct bpf_sock *socket = buffer->sk;

    socket = socket ? bpf_sk_fullsock(socket) : 0;
    if (!socket || !packet || !state)
        return 0;
    if (packet_opens(packet))
        bpf_sk_storage_delete(&hellos, socket);
    struct hello *hello = socket_storage(&hellos, socket, packet_opens(packet));
    if (packet_opens(packet) && hello)
        hello->next = packet->sequence;
    if (!hello)
        return !packet_opens(packet) && judge_server_name(packet, state, 0);

    /* What is sent again is what was read before. */
    __s32 seen = hello->next - packet->sequence;
    if (!segment_is_urgent(packet) && (!packet->payload_size || seen >= (__s32)packet->payload_size))
        return 1;
    if (seen < 0)
        return 0;
    struct reading reading = {
        .buffer = buffer,
        .parser = &hello->parser,
        .at = packet->payload_at + seen,
        .end = packet->payload_at + packet->payload_size,
        .event = TLS_MALFORMED,
    };
    bool was_named = hello->parser.named;
    if (!segment_is_urgent(packet) && !packet_is_mutable(buffer))
        bpf_loop(packet->payload_size + 1, read_step, &reading, 0);
    hello->next = packet->sequence + packet->payload_size;

    if (hello->parser.named && !was_named && !judge_server_name(packet, state, &hello->parser.name))
        return 0;
    if (reading.event == TLS_NEEDS_MORE)
        return 1;
    if (reading.event != TLS_END && !judge_server_name(packet, state, 0))
        return 0;
    socket_clear(state, SOCKET_AWAITS_SNI);
    bpf_sk_storage_delete(&hellos, socket);
    return 1;
}
