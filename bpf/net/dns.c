/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Queries are judged as they leave, and answers open addresses before the agent can read them. A packet is read to its
 * end before it is acted on, so that a malformed one has no effect. Where acting needs more than is left in the parser
 * by then, it is read a second time.
 */

#include "dns.h"
#include "../core/fingerprint.h"
#include "addresses.h"
#include "destination.h"
#include "sockets.h"
#include "urgent.h"

#define MAX_QUERY_BYTES 1232
#define MAX_DATAGRAM_ANSWER_BYTES 4096

static __always_inline struct dialogue *dialogue_of(struct __sk_buff *buffer, bool create) {
    struct bpf_sock *socket = buffer->sk;

    socket = socket ? bpf_sk_fullsock(socket) : 0;
    return socket ? socket_storage(&dialogues, socket, create) : 0;
}

SUBPROGRAM int dns_step(struct dns_work *work) {
    if (!work)
        return DNS_MALFORMED;
    const __u8 *bytes = &work->window[(work->at - work->window_at) % DNS_WINDOW_BYTES];

    work->event = dns_advance(&work->parser, bytes, work->end - work->at, &work->used);
    work->at += work->used;
    return work->event;
}

SUBPROGRAM __u32 question_fingerprint(const struct dns_work *work) {
    const struct agent_settings *agent = work ? settings_of(work->slot) : 0;

    if (!agent)
        return 1;
    __u64 state = mix(agent->seed, work->parser.id << 16 | work->parser.question_type);
    return mix_text(state, as_number(work->parser.name.text), work->parser.name.length) | 1;
}

struct reading {
    struct __sk_buff *buffer;
    struct dns_work *work;
};

static long read_step(__u32 turn, struct reading *reading) {
    struct dns_work *work = reading->work;

    if (dns_window_is_spent(work)) {
        __u64 last = dns_window_move(work);

        if (last < DNS_WINDOW_BYTES)
            bpf_skb_load_bytes(reading->buffer, work->at, work->window, last + 1);
    }
    return dns_step(work) != DNS_PROGRESS;
}

/* Reads up to the next event, and returns it. */
SUBPROGRAM int read_event(struct __sk_buff *buffer, struct dns_work *work) {
    struct reading reading = {buffer, work};

    if (!work)
        return DNS_MALFORMED;
    bpf_loop(work->end - work->at + 1, read_step, &reading, 0);
    return work->event;
}

/* Whatever else a query carried would reach the resolver unjudged. */
static __always_inline bool is_plain_query(const struct dns_parser *parser) {
    return !(parser->flags & (DNS_IS_ANSWER | DNS_OPCODE)) && !parser->answers && parser->records <= 1 &&
           parser->left <= MAX_QUERY_BYTES;
}

static long read_tail_byte(__u32 at, struct reading *reading) {
    struct dns_work *work = reading->work;
    __u8 byte = 0;

    if (bpf_skb_load_bytes(reading->buffer, work->tail_at + at, &byte, 1) == 0 && edns_take(&work->tail, byte))
        return 0;
    work->event = DNS_MALFORMED;
    return 1;
}

/* At a query's end, when all of it is in this packet. Returns the event, which stays DNS_END if all is well. */
SUBPROGRAM int read_tail(struct __sk_buff *buffer, struct dns_work *work) {
    struct reading reading = {buffer, work};

    if (!work)
        return DNS_MALFORMED;
    edns_begin(&work->tail, work->at - work->tail_at);
    bpf_loop(work->tail.left, read_tail_byte, &reading, 0);
    if (!edns_is_whole(&work->tail))
        work->event = DNS_MALFORMED;
    return work->event;
}

static long take_query_event(__u32 turn, struct reading *reading) {
    struct dns_work *work = reading->work;
    enum dns_event event = read_event(reading->buffer, work);

    if (event == DNS_QUESTION && !is_plain_query(&work->parser))
        event = work->event = DNS_MALFORMED;
    if (event == DNS_QUESTION)
        work->tail_at = work->at;
    if (event == DNS_END && !work->parser.questions)
        event = work->event = DNS_MALFORMED;
    if (event == DNS_END && work->at != work->tail_at)
        event = read_tail(reading->buffer, work);
    if (event == DNS_END && work->acting) {
        struct dialogue *dialogue = dialogue_of(reading->buffer, true);

        lookup_judge(&work->lookup, work->slot, &work->parser);
        if (work->is_stream)
            work->lookup.decision.flags |= DECISION_RESETS;
        if (!dialogue || !lookup_decide(&work->lookup, &work->parser)) {
            work->refused = 1;
            return 1;
        }
        __u32 fingerprint = question_fingerprint(work);
        dialogue->pending[__sync_fetch_and_add(&dialogue->asked, 1) % MAX_PENDING] = fingerprint;
    }
    return event == DNS_NEEDS_MORE || event == DNS_MALFORMED;
}

enum outcome {
    PASSES,
    INCOMPLETE,
    MALFORMED,
    REFUSED
};

static __always_inline enum outcome read_queries(struct reading *reading, const struct packet *packet, __u32 seen,
                                                 bool acting) {
    struct dns_work *work = reading->work;

    dns_work_begin(work, packet->slot, packet->payload_at + seen, packet->payload_at + packet->payload_size);
    work->acting = acting;
    dns_begin(&work->parser, work->is_stream ? 0 : packet->payload_size);
    bpf_loop(packet->payload_size + 1, take_query_event, reading, 0);
    if (work->refused)
        return REFUSED;
    if (work->event != DNS_NEEDS_MORE)
        return MALFORMED;
    return work->parser.step != DNS_AT_SIZE || work->parser.half_read ? INCOMPLETE : PASSES;
}

/* Judges the queries in the payload past its first `seen` bytes. */
static __always_inline enum outcome judge_queries(struct __sk_buff *buffer, const struct packet *packet,
                                                  struct dns_work *work, __u32 seen, bool is_stream) {
    struct reading reading = {buffer, work};

    work->is_stream = is_stream;
    work->lookup.goes_upstream = is_upstream_resolver(&packet->remote);
    /* A datagram ends where its one query does. */
    enum outcome outcome = is_stream ? read_queries(&reading, packet, seen, false) : PASSES;
    return outcome == PASSES ? read_queries(&reading, packet, seen, true) : outcome;
}

SUBPROGRAM int dns_asks_expected_name(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work) {
    if (!packet || !work || !packet->payload_size)
        return 0;
    work->lookup.goes_upstream = 0;
    dns_work_begin(work, packet->slot, packet->payload_at, packet->payload_at + packet->payload_size);
    dns_begin(&work->parser, packet->payload_size);
    if (read_event(buffer, work) != DNS_QUESTION)
        return 0;
    lookup_judge(&work->lookup, work->slot, &work->parser);
    return name_is_expected(work->lookup.name.grant) || (work->lookup.decision.flags & DECISION_BLAMELESS);
}

SUBPROGRAM int dns_datagram_leaves(struct __sk_buff *buffer, struct packet *packet, struct dns_work *work) {
    if (!packet || !work)
        return 0;
    /* Segmentation would cut other messages out of this one, and pages may still be the sender's to change. */
    bool plain = packet->payload_size && !buffer->gso_size && !FIELD(sk_buff, as_number(buffer), data_len);
    enum outcome outcome = plain ? judge_queries(buffer, packet, work, 0, false) : MALFORMED;

    return outcome == MALFORMED ? refuse_packet(packet, REASON_MALFORMED_QUERY, DECISION_BLAMELESS) : outcome == PASSES;
}

/* A segment that ends within a query is held back: TCP sends it again with whatever the program writes next. */
SUBPROGRAM int dns_segment_leaves(struct __sk_buff *buffer, struct packet *packet, struct dns_work *work,
                                  struct socket_state *state) {
    struct dialogue *dialogue = dialogue_of(buffer, true);

    if (!packet || !work || !state || !dialogue)
        return 0;
    if (packet_opens(packet))
        dialogue->next_out = packet->sequence;
    __s32 seen = dialogue->next_out - packet->sequence;
    if (!segment_is_urgent(packet) && (!packet->payload_size || seen >= (__s32)packet->payload_size))
        return 1;
    enum outcome outcome = seen < 0 ? INCOMPLETE
                           : segment_is_urgent(packet) || packet_is_mutable(buffer)
                               ? MALFORMED
                               : judge_queries(buffer, packet, work, seen, true);

    if (outcome == PASSES)
        dialogue->next_out = packet->sequence + packet->payload_size;
    if (outcome == MALFORMED || outcome == REFUSED) {
        state->needs = TIER_NONE;
        socket_set(state, SOCKET_CUT);
    }
    if (outcome == MALFORMED)
        refuse_packet(packet, REASON_MALFORMED_QUERY, DECISION_BLAMELESS | DECISION_RESETS);
    return outcome == PASSES;
}

struct pending_search {
    struct dialogue *dialogue;
    __u32 fingerprint;
    __u32 answering;
    __u32 found;
};

static long try_pending(__u32 age, struct pending_search *search) {
    __u32 *entry = &search->dialogue->pending[(search->dialogue->asked - 1 - age) % MAX_PENDING];

    if (*entry != search->fingerprint)
        return age + 1 >= search->dialogue->asked;
    if (search->answering)
        *entry = 0;
    search->found = 1;
    return 1;
}

SUBPROGRAM int is_pending(struct dialogue *dialogue, const struct dns_work *work) {
    if (!dialogue || !work)
        return 0;
    struct pending_search search = {dialogue, question_fingerprint(work), work->acting, 0};

    bpf_loop(MAX_PENDING, try_pending, &search, 0);
    return search.found;
}

static long take_answer_event(__u32 turn, struct reading *reading) {
    struct dns_work *work = reading->work;
    enum dns_event event = read_event(reading->buffer, work);

    if (event == DNS_QUESTION) {
        work->has_answers = work->parser.answers;
        if (!(work->parser.flags & DNS_IS_ANSWER) || !is_pending(dialogue_of(reading->buffer, false), work))
            work->refused = 1;
        else if (work->acting)
            lookup_judge(&work->lookup, work->slot, &work->parser);
    }
    if (event == DNS_ADDRESS && work->acting && work->lookup.name.opens &&
        !address_learn(work->slot, work->lookup.name.opens, &work->parser, work->lookup.decision.stem_size,
                       lookup_searched_stem(&work->lookup, &work->parser.name)))
        work->refused = 1;
    return work->refused || event == DNS_NEEDS_MORE || event == DNS_MALFORMED;
}

/* An answer that cannot be taken in is dropped, or the agent would be blamed for going on to its address. */
static __always_inline bool read_answers(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work,
                                         __u32 seen, struct dialogue *stream) {
    struct reading reading = {buffer, work};
    bool passes = true;

    if (!work)
        return false;
    work->lookup.goes_upstream = 0; /* only a query that has left is answered */
    for (int pass = 0; pass < 2 && passes; pass++) {
        dns_work_begin(work, packet->slot, packet->payload_at + seen, packet->payload_at + packet->payload_size);
        work->acting = pass;
        if (pass && !stream && work->parser.questions && !work->has_answers) {
            passes = is_pending(dialogue_of(buffer, false), work);
            break;
        }
        work->lookup.name.opens = stream ? stream->opens : 0;
        work->lookup.decision.stem_size = stream ? stream->name_length : 0;
        if (stream)
            bpf_probe_read_kernel(&work->parser, sizeof(work->parser), &stream->parser);
        else
            dns_begin(&work->parser, packet->payload_size);
        bpf_loop(packet->payload_size + 2, take_answer_event, &reading, 0);
        passes = !work->refused && work->event == DNS_NEEDS_MORE;
    }
    if (stream && passes) {
        bpf_probe_read_kernel(&stream->parser, sizeof(stream->parser), &work->parser);
        stream->opens = work->lookup.name.opens;
        stream->name_length = work->lookup.decision.stem_size;
        stream->next_in = packet->sequence + packet->payload_size;
    }
    return passes;
}

SUBPROGRAM int dns_datagram_arrives(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work) {
    return packet && packet->payload_size && packet->payload_size <= MAX_DATAGRAM_ANSWER_BYTES &&
           may_resolve(packet->slot) && dialogue_of(buffer, false) && read_answers(buffer, packet, work, 0, 0);
}

static __always_inline bool is_connecting(struct __sk_buff *buffer) {
    const struct bpf_sock *socket = buffer->sk;

    return socket && socket->state == BPF_TCP_SYN_SENT;
}

/* Segments are let in only in order, so that TCP's own retransmission does the reassembly. */
SUBPROGRAM int dns_segment_arrives(struct __sk_buff *buffer, const struct packet *packet, struct dns_work *work) {
    struct dialogue *dialogue = dialogue_of(buffer, false);

    if (!packet || !dialogue)
        return 0;
    if ((packet->tcp_flags & TCP_SYN) && is_connecting(buffer)) {
        dialogue->next_in = packet->sequence;
        dns_begin(&dialogue->parser, 0);
    }
    __s32 seen = dialogue->next_in - packet->sequence;
    if (!packet->payload_size || seen >= (__s32)packet->payload_size)
        return 1;
    return seen >= 0 && read_answers(buffer, packet, work, seen, dialogue);
}
