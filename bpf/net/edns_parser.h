/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Reads what follows a query's question, a byte at a time. Only an EDNS record may, and only with the options that stub
 * resolvers send, once each. All but the cookie have a fixed content. Compiles natively too, for the fuzzer.
 */

#include "../core/portable.h"

#define DNS_TYPE_EDNS 41
#define EDNS_HEADER_BYTES 11
#define EDNS_OPTION_HEADER_BYTES 4
#define EDNS_KNOWN_FLAGS 0xc0 /* of their first byte: DNSSEC records, and compact answers */
#define EDNS_CLIENT_COOKIE_BYTES 8
#define EDNS_MAX_COOKIE_BYTES 40

enum edns_option {
    EDNS_SERVER_ID = 3,
    EDNS_CLIENT_SUBNET = 8,
    EDNS_EXPIRE = 9,
    EDNS_COOKIE = 10,
    EDNS_KEEPALIVE = 11,
    EDNS_PADDING = 12,
};

struct edns_parser {
    __u32 read, left; /* of the record */
    __u32 number;     /* the latest four bytes */
    __u32 option, option_read, data_left;
    __u32 seen; /* a bit for each option */
};

static __always_inline void edns_begin(struct edns_parser *parser, __u32 size) {
    *parser = (struct edns_parser){.left = size};
}

/* The root's name, the type, the size of answer that the client takes, no error, version 0, flags, the options' size.
 */
static __always_inline int edns_header_fits(const struct edns_parser *parser, __u8 byte) {
    switch (parser->read) {
    case 3:
        return byte == DNS_TYPE_EDNS;
    case 4:
    case 5:
    case 10:
        return 1;
    case 8:
        return !(byte & ~EDNS_KNOWN_FLAGS);
    case EDNS_HEADER_BYTES:
        return (parser->number & 0xffff) == parser->left;
    default:
        return byte == 0;
    }
}

static __always_inline int edns_size_fits(__u32 option, __u32 size) {
    switch (option) {
    case EDNS_SERVER_ID:
    case EDNS_EXPIRE:
    case EDNS_KEEPALIVE:
        return size == 0;
    case EDNS_CLIENT_SUBNET:
        /* With no address, which the resolver would pass on to the zone's owner. */
        return size == 4;
    case EDNS_COOKIE:
        return size == EDNS_CLIENT_COOKIE_BYTES ||
               (size >= 2 * EDNS_CLIENT_COOKIE_BYTES && size <= EDNS_MAX_COOKIE_BYTES);
    default:
        return option == EDNS_PADDING;
    }
}

/* Returns 0 if the query must not leave. */
static __always_inline int edns_take(struct edns_parser *parser, __u8 byte) {
    parser->left--;
    parser->number = parser->number << 8 | byte;
    if (++parser->read <= EDNS_HEADER_BYTES)
        return edns_header_fits(parser, byte);
    if (parser->data_left) {
        int is_family = --parser->data_left == 2 && parser->option == EDNS_CLIENT_SUBNET;

        return parser->option == EDNS_COOKIE || byte <= (is_family ? 2 : 0);
    }
    if (++parser->option_read < EDNS_OPTION_HEADER_BYTES)
        return 1;
    parser->option_read = 0;
    parser->option = parser->number >> 16;
    parser->data_left = parser->number & 0xffff;
    if (!edns_size_fits(parser->option, parser->data_left) || (parser->seen >> parser->option & 1))
        return 0;
    parser->seen |= 1U << parser->option;
    return 1;
}

/* Whether the bytes so far, which were all taken, are one whole record or nothing at all. */
static __always_inline int edns_is_whole(const struct edns_parser *parser) {
    return !(parser->left | parser->option_read | parser->data_left) &&
           (!parser->read || parser->read >= EDNS_HEADER_BYTES);
}
