/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Reads a ClientHello a byte at a time, so that it may span TCP segments and TLS records. It reads to the very end,
 * since a second server name could otherwise hide behind the first. Compiles natively too, for the fuzzer.
 */

#include "host_name.h"

#define TLS_HANDSHAKE_RECORD 22
#define TLS_CLIENT_HELLO 1
#define TLS_RECORD_HEADER_BYTES 5
#define TLS_VERSION_AND_RANDOM_BYTES 34
#define TLS_MAX_RECORD_BYTES 16384
#define TLS_MAX_HELLO_BYTES 65536

enum tls_step {
    TLS_AT_HEADER, /* the handshake's type and size */
    TLS_AT_SESSION_SIZE,
    TLS_AT_CIPHERS_SIZE,
    TLS_AT_COMPRESSIONS_SIZE,
    TLS_AT_EXTENSIONS_SIZE,
    TLS_AT_EXTENSION, /* its type and size */
    TLS_AT_NAMES_SIZE,
    TLS_AT_NAME_HEADER, /* its type and size */
    TLS_AT_NAME,
};

enum tls_event {
    TLS_PROGRESS,
    TLS_NEEDS_MORE,
    TLS_NAME, /* `name` is known */
    TLS_END,  /* a whole hello, with exactly one name */
    TLS_MALFORMED,
};

/* Starts zeroed. */
struct tls_parser {
    __u32 header_read, record_left;
    __u32 step, number, number_read;
    __u32 hello_left, skip, name_left, in_label, named;
    struct host_name name;
};

static __always_inline enum tls_event tls_take_record_header(struct tls_parser *parser, __u8 byte) {
    __u32 at = parser->header_read++;

    parser->record_left = (parser->record_left << 8 | byte) & 0xffff;
    if ((at == 0 && byte != TLS_HANDSHAKE_RECORD) || (at == 1 && byte != 3) ||
        (at == 4 && (parser->record_left == 0 || parser->record_left > TLS_MAX_RECORD_BYTES)))
        return TLS_MALFORMED;
    return TLS_PROGRESS;
}

/* Whether the number is in order. */
static __always_inline int tls_take_number(struct tls_parser *parser, __u32 number) {
    switch (parser->step++) {
    case TLS_AT_HEADER:
        parser->hello_left = number & 0xffffff;
        parser->skip = TLS_VERSION_AND_RANDOM_BYTES;
        return number >> 24 == TLS_CLIENT_HELLO && parser->hello_left <= TLS_MAX_HELLO_BYTES;
    case TLS_AT_EXTENSIONS_SIZE:
        return number == parser->hello_left;
    case TLS_AT_EXTENSION:
        if (number >> 16 == 0) {
            parser->name_left = number;
            return !parser->named;
        }
        parser->skip = number & 0xffff;
        parser->step = TLS_AT_EXTENSION;
        return 1;
    case TLS_AT_NAMES_SIZE:
        parser->name_left -= 2;
        return number == parser->name_left;
    case TLS_AT_NAME_HEADER:
        parser->name_left -= 3;
        return number == parser->name_left && number > 0 && number <= MAX_HOST_NAME + 1;
    default:
        parser->skip = number;
        return 1;
    }
}

static __always_inline enum tls_event tls_take_name_byte(struct tls_parser *parser, __u8 byte) {
    int last = --parser->name_left == 0;

    /* With an empty label, `.example.com` would fit `*.example.com`. */
    if (byte == '.' && !parser->in_label)
        byte = '?';
    parser->in_label = byte != '.';
    if (!(last && byte == '.') && !host_name_append(&parser->name, byte))
        return TLS_MALFORMED;
    if (!last)
        return TLS_PROGRESS;
    parser->named = 1;
    parser->step = TLS_AT_EXTENSION;
    return TLS_NAME;
}

static __always_inline __u32 tls_number_size(enum tls_step step) {
    if (step == TLS_AT_HEADER || step == TLS_AT_EXTENSION)
        return 4;
    return step == TLS_AT_NAME_HEADER ? 3 : step == TLS_AT_SESSION_SIZE || step == TLS_AT_COMPRESSIONS_SIZE ? 1 : 2;
}

/* Takes `byte`, or passes over several; `*used` tells how many of the `available` ones, which may be none. */
static __always_inline enum tls_event tls_advance(struct tls_parser *parser, __u8 byte, __u32 available, __u32 *used) {
    *used = 0;
    if (parser->step != TLS_AT_HEADER && parser->hello_left == 0) {
        int whole = parser->step == TLS_AT_EXTENSION && !parser->number_read && !parser->skip && !parser->record_left;
        return whole && parser->named ? TLS_END : TLS_MALFORMED;
    }
    if (available == 0)
        return TLS_NEEDS_MORE;
    if (parser->header_read == TLS_RECORD_HEADER_BYTES && parser->record_left == 0)
        parser->header_read = 0;
    *used = 1;
    if (parser->header_read < TLS_RECORD_HEADER_BYTES)
        return tls_take_record_header(parser, byte);

    if (parser->skip)
        *used = lesser(lesser(parser->skip, available), lesser(parser->record_left, parser->hello_left));
    parser->record_left -= *used;
    parser->hello_left -= *used;
    if (parser->skip) {
        parser->skip -= *used;
        return TLS_PROGRESS;
    }
    if (parser->step == TLS_AT_NAME)
        return tls_take_name_byte(parser, byte);
    parser->number = (parser->number_read ? parser->number << 8 : 0) | byte;
    if (++parser->number_read < tls_number_size(parser->step))
        return TLS_PROGRESS;
    parser->number_read = 0;
    return tls_take_number(parser, parser->number) ? TLS_PROGRESS : TLS_MALFORMED;
}
