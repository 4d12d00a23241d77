/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Many sites share an address, and the server name picks among them: that of a TLS hello, or the host of a plain
 * request. The segment that would complete a wrong name never leaves. What comes later is beyond this: a Host header
 * within TLS, an encrypted inner hello, or a second request.
 */

#include "sni.h"
#include "destination.h"
#include "sockets.h"
#include "urgent.h"

#define HTTP_PORT 80

struct reading {
    struct __sk_buff *buffer;
    struct hello *hello;
    __u32 at, end;
    __u32 event;
};

static long read_step(__u32 turn, struct reading *reading) {
    __u32 used = 0;
    __u8 byte = 0;

    bpf_skb_load_bytes(reading->buffer, reading->at, &byte, 1);
    reading->event = hello_advance(reading->hello, byte, reading->end - reading->at, &used);
    reading->at += used;
    return reading->event != HELLO_PROGRESS;
}

/* Reads the payload past its first `seen` bytes, and returns the last event. */
SUBPROGRAM int read_hello(struct __sk_buff *buffer, const struct packet *packet, struct hello *hello, __u32 seen) {
    if (!packet || !hello || segment_is_urgent(packet) || packet_is_mutable(buffer))
        return HELLO_NAMELESS;
    struct reading reading = {
        .buffer = buffer,
        .hello = hello,
        .at = packet->payload_at + seen,
        .end = packet->payload_at + packet->payload_size,
        .event = HELLO_NAMELESS,
    };

    bpf_loop(packet->payload_size + 1, read_step, &reading, 0);
    return reading.event;
}

/* `name` is null where the stream has none to be read. `is_recorded` says that the connection's record has it. */
SUBPROGRAM int judge_server_name(struct packet *packet, struct socket_state *state, const struct host_name *name,
                                 __u32 grant, __u32 is_recorded) {
    if (!packet || !state)
        return 0;
    struct decision *decision = packet_decision(packet, &state->peer, DECISION_ANY_TASK | DECISION_RESETS);
    __u32 slot = packet->slot;

    if (name) {
        decision->target_kind = TARGET_IS_SERVER_NAME;
        decision->text = as_number(name->text);
        decision->text_size = name->length;
        decision->grant = grant;
    } else {
        decision->reason = REASON_MISSING_SNI;
        /* Clients of databases and queues often leave the name out unless they are told otherwise. */
        if (state->peer.port != TLS_PORT)
            decision->flags |= DECISION_BLAMELESS;
    }

    enum tier needs = lesser(decision_tier(decision), state->needs_unnamed);
    if (needs > state->needs)
        state->needs = needs;
    if (tier_of(slot).tier >= needs && !(decision->grant & GRANT_TRIPWIRE))
        return 1;
    /* `policy suggest` needs a record: of the name, or else of the address, which is what a nameless client needs. */
    if (is_learning(slot))
        decision->reason = REASON_LISTED;
    if (decision_is_learnt(decision) && (is_recorded || decide(decision)))
        return 1;
    state->needs = TIER_NONE;
    socket_set(state, SOCKET_CUT);
    decide(decision);
    return 0;
}

/*
 * A proxy that the policy lists may fetch anything. But web servers take the proxy form too, and then pick the site by
 * its URL, so on their port that must be a listed name.
 */
static __always_inline bool asks_a_proxy(const struct socket_state *state, const struct hello *hello) {
    return hello_is_in_proxy_form(hello) && state->peer.port != HTTP_PORT;
}

static __always_inline bool name_passes(struct packet *packet, struct site_work *work, struct socket_state *state,
                                        const struct hello *hello) {
    work->slot = packet->slot;
    work->on_any_port = hello_is_in_proxy_form(hello);
    work->server = state->peer;
    __u32 grant = site_grant(work, &hello->parser.name);

    return judge_server_name(packet, state, &hello->parser.name, grant,
                             is_learning(work->slot) && site_is_latest_name(work, &hello->parser.name));
}

/* Code hosts take SSH on port 443 too. It names no site, and no TLS server reads on after these bytes. */
SUBPROGRAM int begins_as_ssh(struct __sk_buff *buffer, __u32 at) {
    union {
        char text[8];
        __u64 word;
    } start = {{0}}, greeting = {{'S', 'S', 'H', '-', '2', '.', '0', '-'}};

    return bpf_skb_load_bytes(buffer, at, start.text, sizeof(start)) == 0 && start.word == greeting.word;
}

SUBPROGRAM int sni_segment_leaves(struct __sk_buff *buffer, struct packet *packet, struct site_work *work,
                                  struct socket_state *state) {
    struct bpf_sock *socket = buffer->sk;

    socket = socket ? bpf_sk_fullsock(socket) : 0;
    if (!socket || !packet || !work || !state)
        return 0;
    if (packet_opens(packet))
        bpf_sk_storage_delete(&hellos, socket);
    struct hello *hello = socket_storage(&hellos, socket, packet_opens(packet));
    if (!hello)
        return !packet_opens(packet) && judge_server_name(packet, state, 0, 0, 0);
    if (packet_opens(packet))
        hello->next = packet->sequence;

    /* What is sent again is what was read before. */
    __s32 seen = hello->next - packet->sequence;
    if (!segment_is_urgent(packet) && (!packet->payload_size || seen >= (__s32)packet->payload_size))
        return 1;
    if (seen < 0)
        return 0;
    if (state->peer.port == TLS_PORT && hello->kind == HELLO_UNREAD &&
        !begins_as_ssh(buffer, packet->payload_at + seen))
        hello->kind = HELLO_TLS;
    bool was_named = hello->parser.named;
    enum hello_event event = read_hello(buffer, packet, hello, seen);
    hello->next = packet->sequence + packet->payload_size;

    if (hello->parser.named && !was_named && !asks_a_proxy(state, hello) && !name_passes(packet, work, state, hello))
        return 0;
    if (event == HELLO_NEEDS_MORE)
        return 1;
    if (event != HELLO_END && !asks_a_proxy(state, hello) && !judge_server_name(packet, state, 0, 0, 0))
        return 0;
    socket_clear(state, SOCKET_AWAITS_SNI);
    bpf_sk_storage_delete(&hellos, socket);
    return 1;
}
