/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Tells a ClientHello from another protocol's first bytes. It is as lenient as servers are: some take any version, and
 * pass over empty records and warnings. What it calls a hello must then satisfy tls_parser.h, which is strict.
 *
 * It looks as far as the hello's size, since MySQL and MongoDB begin with a size of their own, which can be any bytes.
 */

#include "tls_parser.h"

#define TLS_FIRST_RECORD_TYPE 20
#define TLS_LAST_RECORD_TYPE 23
#define TLS_ALERT_BYTES 2
#define TLS_HANDSHAKE_HEADER_BYTES 4
#define TLS_MIN_HELLO_BYTES 38
#define TLS_MAX_ACCEPTED_HELLO_BYTES (1 << 18) /* twice what OpenSSL takes */

enum sniff {
    SNIFF_UNSURE,
    SNIFF_HELLO,
    SNIFF_OTHER,
};

/* Starts zeroed. */
struct tls_sniffer {
    __u32 header_read, record_type, record_left;
    __u32 handshake, handshake_read; /* its type and size */
};

static __always_inline int tls_is_record_type(__u8 byte) {
    return byte >= TLS_FIRST_RECORD_TYPE && byte <= TLS_LAST_RECORD_TYPE;
}

static __always_inline enum sniff tls_sniff(struct tls_sniffer *sniffer, __u8 byte) {
    if (sniffer->header_read == 0 || (sniffer->header_read == TLS_RECORD_HEADER_BYTES && !sniffer->record_left)) {
        sniffer->header_read = 1;
        sniffer->record_type = byte;
        return tls_is_record_type(byte) ? SNIFF_UNSURE : SNIFF_OTHER;
    }
    if (sniffer->header_read < TLS_RECORD_HEADER_BYTES) {
        sniffer->header_read++;
        sniffer->record_left = (sniffer->record_left << 8 | byte) & 0xffff;
        return SNIFF_UNSURE;
    }
    if (sniffer->record_type != TLS_HANDSHAKE_RECORD)
        return sniffer->record_left-- <= TLS_ALERT_BYTES ? SNIFF_UNSURE : SNIFF_OTHER;
    sniffer->record_left--;
    sniffer->handshake = sniffer->handshake << 8 | byte;
    if (++sniffer->handshake_read < TLS_HANDSHAKE_HEADER_BYTES)
        return SNIFF_UNSURE;
    __u32 size = sniffer->handshake & 0xffffff;

    return sniffer->handshake >> 24 == TLS_CLIENT_HELLO && size >= TLS_MIN_HELLO_BYTES &&
                   size <= TLS_MAX_ACCEPTED_HELLO_BYTES
               ? SNIFF_HELLO
               : SNIFF_OTHER;
}
