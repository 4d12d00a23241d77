/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Finds the site that a client asks for in a stream's first bytes, be they TLS or plain HTTP. It keeps its place from
 * byte to byte, so it finds the same however they are cut into segments. Compiles natively too, for the fuzzer.
 */

#include "http_parser.h"
#include "tls_sniffer.h"

enum hello_kind {
    HELLO_UNREAD,
    HELLO_MAYBE_TLS,
    HELLO_MAYBE_BROKEN_TLS, /* the parser has given up, and the sniffer has not */
    HELLO_TLS,
    HELLO_MAYBE_HTTP,
};

enum hello_event {
    HELLO_PROGRESS,
    HELLO_NEEDS_MORE,
    /* These are the last. */
    HELLO_END,      /* of a sound hello or request, or of what had to be read of another protocol */
    HELLO_NAMELESS, /* TLS or HTTP, but with no one name that can be read */
};

/* Starts zeroed. A caller that admits nothing but TLS sets `kind`. */
struct hello {
    __u32 next; /* the caller's: the sequence number up to which it has been read */
    __u32 kind;
    struct tls_parser parser; /* its `name` and `named` serve HTTP too */
    struct tls_sniffer sniffer;
    struct http_parser request;
};

/* The steps of hello_advance, apart so that the verifier checks each parser once. */
int hello_take_tls(struct hello *hello, __u8 byte, __u32 available, __u32 *used);
int hello_take_http(struct hello *hello, __u8 byte);
int hello_sniff(struct hello *hello, __u8 byte, int parsed); /* what hello_take_tls made of the same byte */

/* Takes `byte`, or passes over several; `*used` tells how many of the `available` ones, which may be none. */
static __always_inline enum hello_event hello_advance(struct hello *hello, __u8 byte, __u32 available, __u32 *used) {
    if (hello->kind == HELLO_TLS)
        return hello_take_tls(hello, byte, available, used);
    *used = 0;
    if (!available)
        return HELLO_NEEDS_MORE;
    if (hello->kind == HELLO_UNREAD)
        hello->kind = tls_is_record_type(byte) ? HELLO_MAYBE_TLS : HELLO_MAYBE_HTTP;
    int parsed = hello->kind == HELLO_MAYBE_TLS ? hello_take_tls(hello, byte, 1, used) : HELLO_NAMELESS;

    *used = 1;
    return hello->kind == HELLO_MAYBE_HTTP ? hello_take_http(hello, byte) : hello_sniff(hello, byte, parsed);
}

static __always_inline int hello_is_in_proxy_form(const struct hello *hello) {
    return hello->request.form == HTTP_FORM_URL;
}
