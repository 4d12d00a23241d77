/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "hello.h"

SUBPROGRAM int hello_take_tls(struct hello *hello, __u8 byte, __u32 available, __u32 *used) {
    enum tls_event event = hello && used ? tls_advance(&hello->parser, byte, available, used) : TLS_MALFORMED;

    if (event == TLS_PROGRESS || event == TLS_NAME)
        return HELLO_PROGRESS;
    return event == TLS_NEEDS_MORE ? HELLO_NEEDS_MORE : event == TLS_END ? HELLO_END : HELLO_NAMELESS;
}

SUBPROGRAM int hello_take_http(struct hello *hello, __u8 byte) {
    if (!hello)
        return HELLO_NAMELESS;
    enum http_event event = http_advance(&hello->request, &hello->parser.name, byte);

    hello->parser.named = event == HTTP_NAMED_BY_HOST || event == HTTP_NAMED_BY_URL;
    return event == HTTP_PROGRESS ? HELLO_PROGRESS : event == HTTP_NAMELESS ? HELLO_NAMELESS : HELLO_END;
}

SUBPROGRAM int hello_sniff(struct hello *hello, __u8 byte, int parsed) {
    if (!hello)
        return HELLO_NAMELESS;
    enum sniff sniff = tls_sniff(&hello->sniffer, byte);

    if (sniff == SNIFF_OTHER)
        return HELLO_END;
    if (parsed == HELLO_NAMELESS)
        hello->kind = HELLO_MAYBE_BROKEN_TLS;
    if (sniff == SNIFF_UNSURE)
        return HELLO_PROGRESS;
    hello->kind = HELLO_TLS;
    return parsed;
}
