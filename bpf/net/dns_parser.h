/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Reads DNS messages in steps as small as a byte, so that one may span TCP segments. Only the question's name is kept:
 * every other name is stepped over, and a compression pointer must lead backwards but is not followed. Compiles
 * natively too, for the fuzzer.
 */

#include "host_name.h"

#define DNS_HEADER_BYTES 12
#define DNS_STRIDE 12 /* the most bytes that one step looks at */
#define DNS_MAX_NAME_BYTES 255
#define DNS_POINTER_OFFSET 0x3fff
#define DNS_TYPE_A 1
#define DNS_TYPE_AAAA 28
#define DNS_CLASS_INTERNET 1
#define DNS_IS_ANSWER 0x8000
#define DNS_OPCODE 0x7800
#define DNS_TRUNCATED 0x0200

/* Each step up to DNS_AT_DATA_SIZE reads one number; those that read two bytes come first. */
enum dns_step {
    DNS_AT_SIZE, /* over TCP */
    DNS_AT_ID,
    DNS_AT_FLAGS,
    DNS_AT_QUESTIONS,
    DNS_AT_ANSWERS,
    DNS_AT_AUTHORITIES,
    DNS_AT_ADDITIONS,
    DNS_AT_QUESTION_TYPE,
    DNS_AT_QUESTION_CLASS,
    DNS_AT_POINTER,
    DNS_AT_TYPE,
    DNS_AT_CLASS,
    DNS_AT_TTL_HIGH,
    DNS_AT_TTL_LOW,
    DNS_AT_DATA_SIZE,
    DNS_AT_QUESTION_LABEL,
    DNS_AT_QUESTION_TEXT,
    DNS_AT_OWNER_LABEL,
    DNS_AT_ADDRESS,
    DNS_AT_END,
};

enum dns_event {
    DNS_PROGRESS,
    DNS_NEEDS_MORE,
    DNS_QUESTION, /* `id`, `flags`, `question_type` and `name` are known */
    DNS_ADDRESS,  /* an answer's, in `address` with `ttl`: IPv4 as ::ffff:a.b.c.d */
    DNS_END,      /* the next byte, if any, begins another message's size */
    DNS_MALFORMED,
};

struct dns_parser {
    __u32 step, number, half_read;
    __u32 size, left; /* of the message */
    __u32 owner_at;   /* where the record's name begins */
    __u32 skip, label_left, address_at;
    __u32 id, flags, questions, answers, records;
    __u32 question_type, type, class, ttl;
    __u8 address[16];
    struct host_name name;
};

/* `size` is a datagram's, or 0 in a stream, where each message brings its own. */
static __always_inline void dns_begin(struct dns_parser *parser, __u32 size) {
    parser->step = size ? DNS_AT_ID : DNS_AT_SIZE;
    parser->size = parser->left = size;
    parser->number = parser->half_read = parser->skip = 0;
}

static __always_inline void dns_next_record(struct dns_parser *parser) {
    parser->step = parser->records ? DNS_AT_OWNER_LABEL : DNS_AT_END;
    parser->owner_at = parser->size - parser->left + parser->skip;
}

static __always_inline enum dns_event dns_take_data_size(struct dns_parser *parser, __u32 size) {
    __u32 address_size = parser->type == DNS_TYPE_A ? 4 : parser->type == DNS_TYPE_AAAA ? 16 : 0;
    int is_answer = parser->answers > 0;

    parser->records--;
    parser->answers -= is_answer;
    if (!is_answer || !address_size || parser->class != DNS_CLASS_INTERNET) {
        parser->skip = size;
        dns_next_record(parser);
        return DNS_PROGRESS;
    }
    __builtin_memset(parser->address, 0, 10);
    parser->address[10] = parser->address[11] = 0xff;
    parser->address_at = 16 - address_size;
    parser->step = DNS_AT_ADDRESS;
    return size == address_size ? DNS_PROGRESS : DNS_MALFORMED;
}

static __always_inline enum dns_event dns_take_number(struct dns_parser *parser, __u32 number) {
    switch (parser->step++) {
    case DNS_AT_SIZE:
        parser->size = parser->left = number;
        break;
    case DNS_AT_ID:
        parser->id = number;
        break;
    case DNS_AT_FLAGS:
        parser->flags = number;
        break;
    case DNS_AT_QUESTIONS:
        parser->questions = number;
        return number > 1 ? DNS_MALFORMED : DNS_PROGRESS;
    case DNS_AT_ANSWERS:
        parser->records = parser->answers = number;
        return number && !parser->questions ? DNS_MALFORMED : DNS_PROGRESS;
    case DNS_AT_AUTHORITIES:
        parser->records += number;
        break;
    case DNS_AT_ADDITIONS:
        parser->records += number;
        host_name_clear(&parser->name);
        parser->step = DNS_AT_QUESTION_LABEL;
        if (!parser->questions)
            dns_next_record(parser);
        break;
    case DNS_AT_QUESTION_TYPE:
        parser->question_type = number;
        break;
    case DNS_AT_QUESTION_CLASS:
        dns_next_record(parser);
        return number == DNS_CLASS_INTERNET ? DNS_QUESTION : DNS_MALFORMED;
    case DNS_AT_POINTER:
        number &= DNS_POINTER_OFFSET;
        return number >= DNS_HEADER_BYTES && number < parser->owner_at ? DNS_PROGRESS : DNS_MALFORMED;
    case DNS_AT_TYPE:
        parser->type = number;
        break;
    case DNS_AT_CLASS:
        parser->class = number;
        break;
    case DNS_AT_TTL_HIGH:
    case DNS_AT_TTL_LOW:
        parser->ttl = parser->ttl << 16 | number;
        break;
    default:
        return dns_take_data_size(parser, number);
    }
    return DNS_PROGRESS;
}

static __always_inline enum dns_event dns_take_owner_label(struct dns_parser *parser, __u8 byte) {
    if (parser->size - parser->left - parser->owner_at > DNS_MAX_NAME_BYTES)
        return DNS_MALFORMED;
    if (byte >= 0xc0) {
        parser->number = byte;
        parser->half_read = 1;
        parser->step = DNS_AT_POINTER;
        return DNS_PROGRESS;
    }
    parser->skip = byte;
    if (byte == 0)
        parser->step = DNS_AT_TYPE;
    return byte > MAX_LABEL_BYTES ? DNS_MALFORMED : DNS_PROGRESS;
}

static __always_inline enum dns_event dns_take_byte(struct dns_parser *parser, __u8 byte) {
    switch (parser->step) {
    case DNS_AT_QUESTION_LABEL:
        parser->label_left = byte;
        parser->step = byte ? DNS_AT_QUESTION_TEXT : DNS_AT_QUESTION_TYPE;
        if (byte > MAX_LABEL_BYTES || (byte && parser->name.length && !host_name_append(&parser->name, '.')))
            return DNS_MALFORMED;
        return DNS_PROGRESS;
    case DNS_AT_OWNER_LABEL:
        return dns_take_owner_label(parser, byte);
    case DNS_AT_ADDRESS:
        parser->address[parser->address_at++ % 16] = byte;
        if (parser->address_at < 16)
            return DNS_PROGRESS;
        dns_next_record(parser);
        return DNS_ADDRESS;
    case DNS_AT_END:
        return DNS_MALFORMED;
    default:
        parser->number = (parser->number << 8 | byte) & 0xffff;
        parser->half_read ^= 1;
        return parser->half_read ? DNS_PROGRESS : dns_take_number(parser, parser->number);
    }
}

static __always_inline void dns_use(struct dns_parser *parser, __u32 count, __u32 *used) {
    *used = count;
    parser->left -= count;
}

/* The numbers from step `first` to step `last`, of which only the last can make an event other than an error. */
static __always_inline enum dns_event dns_take_numbers(struct dns_parser *parser, const __u8 *bytes,
                                                       enum dns_step first, enum dns_step last, __u32 *used) {
    enum dns_event event = DNS_PROGRESS;

    dns_use(parser, 2 * (last - first + 1), used);
    UNROLLED
    for (__u32 step = first; step <= last; step++, bytes += 2) {
        parser->step = step;
        event = dns_take_number(parser, bytes[0] << 8 | bytes[1]);
        if (event != DNS_PROGRESS)
            break;
    }
    return event;
}

static __always_inline enum dns_event dns_take_text(struct dns_parser *parser, const __u8 *bytes, __u32 count,
                                                    __u32 *used) {
    dns_use(parser, count, used);
    parser->label_left -= count;
    if (parser->label_left == 0)
        parser->step = DNS_AT_QUESTION_LABEL;
    /* A dot within a label would make one name pass for another. */
    for (__u32 i = 0; i < DNS_STRIDE && i < count; i++)
        if (!host_name_append(&parser->name, bytes[i] == '.' ? '?' : bytes[i]))
            return DNS_MALFORMED;
    return DNS_PROGRESS;
}

/*
 * Takes or passes over some of the `available` bytes, which may be none, and tells in `*used` how many. `bytes` has the
 * first of them, up to DNS_STRIDE.
 */
static __always_inline enum dns_event dns_advance(struct dns_parser *parser, const __u8 *bytes, __u32 available,
                                                  __u32 *used) {
    *used = 0;
    if (parser->step != DNS_AT_SIZE && parser->left == 0) {
        /* Some resolvers cut a truncated answer anywhere, and some clients use what is left of it. */
        int may_be_cut = parser->step >= DNS_AT_POINTER && parser->step != DNS_AT_QUESTION_LABEL &&
                         parser->step != DNS_AT_QUESTION_TEXT &&
                         (parser->flags & (DNS_IS_ANSWER | DNS_TRUNCATED)) == (DNS_IS_ANSWER | DNS_TRUNCATED);
        int whole = parser->step == DNS_AT_END && !parser->skip;

        dns_begin(parser, 0);
        return whole || may_be_cut ? DNS_END : DNS_MALFORMED;
    }
    if (available == 0)
        return DNS_NEEDS_MORE;
    __u32 at_hand = lesser(available, parser->left);
    if (parser->skip) {
        dns_use(parser, lesser(parser->skip, at_hand), used);
        parser->skip -= *used;
        return DNS_PROGRESS;
    }
    if (parser->step == DNS_AT_QUESTION_TEXT)
        return dns_take_text(parser, bytes, lesser(parser->label_left, lesser(at_hand, DNS_STRIDE)), used);
    if (!parser->half_read) {
        if (parser->step == DNS_AT_ID && at_hand >= DNS_HEADER_BYTES)
            return dns_take_numbers(parser, bytes, DNS_AT_ID, DNS_AT_ADDITIONS, used);
        if (parser->step == DNS_AT_QUESTION_TYPE && at_hand >= 4)
            return dns_take_numbers(parser, bytes, DNS_AT_QUESTION_TYPE, DNS_AT_QUESTION_CLASS, used);
        if (parser->step == DNS_AT_TYPE && at_hand >= 10)
            return dns_take_numbers(parser, bytes, DNS_AT_TYPE, DNS_AT_DATA_SIZE, used);
    }
    *used = 1;
    parser->left -= parser->step != DNS_AT_SIZE;
    return dns_take_byte(parser, bytes[0]);
}
