/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Reads a stream's first request, a byte at a time, as far as the host that it names. Only the end of the first line
 * tells HTTP from other protocols of text, so nothing is found before that. It takes whatever some server would take
 * for a request: blank lines first, any method, runs of blanks, and bare line feeds. Compiles natively too.
 */

#include "host_name.h"

#define HTTP_MAX_HEAD_BYTES 65536

/* Up to eight bytes of text as one number, the last byte lowest. */
#define HTTP_GET 0x474554ULL
#define HTTP_PRI 0x505249ULL /* HTTP/2's preface */
#define HTTP_CONNECT 0x434f4e4e454354ULL
#define HTTP_VERSION 0x687474702fULL /* `http/` */
#define HTTP_HOST 0x686f73743aULL    /* `host:` */
#define HTTP_WORD_BYTES 5            /* of those two */
#define HTTP_AFTER_SCHEME 0x3a2f2f   /* `://` */

enum http_step {
    HTTP_AT_START,
    HTTP_AT_METHOD,
    HTTP_AT_TARGET, /* or the blanks before it */
    HTTP_AT_SCHEME,
    HTTP_AT_AUTHORITY,
    HTTP_AT_REST, /* of the first line */
    HTTP_AT_FIELD,
    HTTP_AT_OTHER_FIELD,
    HTTP_AT_HOST,
};

/* Of the request's target. */
enum http_form {
    HTTP_FORM_WORD,
    HTTP_FORM_STAR,
    HTTP_FORM_PATH,
    HTTP_FORM_URL,
};

enum http_host_step {
    HTTP_HOST_AT_START,
    HTTP_HOST_IN_LABEL,
    HTTP_HOST_AFTER_DOT,
    HTTP_HOST_IN_PORT,
    HTTP_HOST_ENDED,
};

enum http_event {
    HTTP_PROGRESS,
    HTTP_OTHER_PROTOCOL, /* HTTP/2 too */
    HTTP_TUNNEL,         /* CONNECT, which only a proxy serves */
    HTTP_NAMED_BY_HOST,
    HTTP_NAMED_BY_URL, /* as a proxy is asked */
    HTTP_NAMELESS,     /* no host, an address in its place, or too long a head */
};

/* Starts zeroed, as does its name. */
struct http_parser {
    __u64 method;
    __u64 word; /* the start of the latest word or field, in lower case */
    __u32 word_size, in_word, words_after_target;
    __u32 step, form, read;
    __u32 host_step, host_is_name, host_is_ipv6;
};

static __always_inline int http_is_blank(__u8 byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static __always_inline int http_is_digit(__u8 byte) {
    return byte >= '0' && byte <= '9';
}

static __always_inline int http_is_token(__u8 byte) {
    const __u64 below_64 = 0x03ff6cfa00000000ULL; /* digits and !#$%&'*+-. */
    const __u64 from_64 = 0x57ffffffc7fffffeULL;  /* letters and ^_`|~ */

    return byte < 128 && ((byte < 64 ? below_64 : from_64) >> (byte % 64) & 1);
}

static __always_inline void http_append(struct host_name *name, __u8 byte) {
    if (host_name_append(name, byte))
        return;
    name->text[MAX_HOST_NAME - 1] = '?';
    name->odd = 1;
}

/* One byte of `NAME:PORT`. Anything more makes the name odd, since servers disagree on what it then is. */
static __always_inline void http_take_host(struct http_parser *parser, struct host_name *name, __u8 byte) {
    __u32 step = parser->host_step;

    if (http_is_blank(byte)) {
        parser->host_step = step == HTTP_HOST_AT_START ? step : HTTP_HOST_ENDED;
        return;
    }
    parser->host_is_ipv6 |= step == HTTP_HOST_AT_START && byte == '[';
    if (step == HTTP_HOST_IN_PORT && http_is_digit(byte))
        return;
    if (step < HTTP_HOST_IN_PORT && byte == ':') {
        parser->host_step = HTTP_HOST_IN_PORT;
        return;
    }
    if (step == HTTP_HOST_IN_LABEL && byte == '.') {
        parser->host_step = HTTP_HOST_AFTER_DOT;
        return;
    }
    if (step == HTTP_HOST_AFTER_DOT)
        http_append(name, '.');
    http_append(name, step >= HTTP_HOST_IN_PORT || byte == '.' ? '?' : byte);
    parser->host_is_name |= !http_is_digit(byte);
    parser->host_step = HTTP_HOST_IN_LABEL;
}

static __always_inline enum http_event http_end_host(const struct http_parser *parser, enum http_event named) {
    return parser->host_is_name && !parser->host_is_ipv6 ? named : HTTP_NAMELESS;
}

static __always_inline void http_begin_word(struct http_parser *parser) {
    parser->word = parser->word_size = 0;
}

static __always_inline void http_add_to_word(struct http_parser *parser, __u8 byte) {
    if (parser->word_size++ < HTTP_WORD_BYTES)
        parser->word = parser->word << 8 | lower_case(byte);
}

static __always_inline enum http_event http_end_first_line(struct http_parser *parser) {
    int has_version = parser->words_after_target && parser->word == HTTP_VERSION;
    int is_version_0_9 = !parser->words_after_target && parser->method == HTTP_GET && parser->form >= HTTP_FORM_PATH;

    if (!(has_version || is_version_0_9) || (parser->method == HTTP_PRI && parser->form == HTTP_FORM_STAR))
        return HTTP_OTHER_PROTOCOL;
    if (parser->form == HTTP_FORM_URL)
        return http_end_host(parser, HTTP_NAMED_BY_URL);
    if (is_version_0_9)
        return HTTP_NAMELESS;
    if (parser->method == HTTP_CONNECT && parser->form == HTTP_FORM_WORD)
        return HTTP_TUNNEL;
    http_begin_word(parser);
    parser->step = HTTP_AT_FIELD;
    return HTTP_PROGRESS;
}

static __always_inline void http_take_target(struct http_parser *parser, __u8 byte) {
    if (parser->step == HTTP_AT_TARGET) {
        parser->form = byte == '/' ? HTTP_FORM_PATH : byte == '*' ? HTTP_FORM_STAR : HTTP_FORM_WORD;
        parser->step = parser->form == HTTP_FORM_WORD ? HTTP_AT_SCHEME : HTTP_AT_REST;
        parser->in_word = 1;
        return;
    }
    parser->word = (parser->word << 8 | byte) & 0xffffff;
    if (parser->word == HTTP_AFTER_SCHEME) {
        parser->form = HTTP_FORM_URL;
        parser->step = HTTP_AT_AUTHORITY;
    } else if (byte == '/' ? (parser->word >> 8 & 0xff) != ':' : byte != ':' && !http_is_token(byte)) {
        parser->step = HTTP_AT_REST;
    }
}

static __always_inline enum http_event http_take_first_line(struct http_parser *parser, struct host_name *name,
                                                            __u8 byte) {
    if (byte == '\n')
        return http_end_first_line(parser);
    if (http_is_blank(byte)) {
        parser->step = parser->step == HTTP_AT_TARGET ? HTTP_AT_TARGET : HTTP_AT_REST;
        parser->in_word = 0;
    } else if (parser->step == HTTP_AT_AUTHORITY) {
        if (byte == '/' || byte == '?' || byte == '#')
            parser->step = HTTP_AT_REST;
        else
            http_take_host(parser, name, byte);
    } else if (parser->step != HTTP_AT_REST) {
        http_take_target(parser, byte);
    } else {
        if (!parser->in_word) {
            http_begin_word(parser);
            parser->words_after_target++;
        }
        parser->in_word = 1;
        http_add_to_word(parser, byte);
    }
    return HTTP_PROGRESS;
}

static __always_inline enum http_event http_take_method(struct http_parser *parser, __u8 byte) {
    if (http_is_token(byte)) {
        parser->method = parser->method << 8 | byte;
        parser->step = HTTP_AT_METHOD;
    } else if (!http_is_blank(byte) || (parser->step == HTTP_AT_METHOD && byte == '\n')) {
        return HTTP_OTHER_PROTOCOL;
    } else if (parser->step == HTTP_AT_METHOD) {
        parser->step = HTTP_AT_TARGET;
    }
    return HTTP_PROGRESS;
}

static __always_inline enum http_event http_take_field(struct http_parser *parser, struct host_name *name, __u8 byte) {
    if (parser->step == HTTP_AT_HOST) {
        if (byte == '\n')
            return http_end_host(parser, HTTP_NAMED_BY_HOST);
        http_take_host(parser, name, byte);
    } else if (byte == '\n') {
        if (parser->step == HTTP_AT_FIELD && (!parser->word_size || parser->word == '\r'))
            return HTTP_NAMELESS;
        http_begin_word(parser);
        parser->step = HTTP_AT_FIELD;
    } else if (parser->step == HTTP_AT_FIELD) {
        http_add_to_word(parser, byte);
        if (parser->word_size == HTTP_WORD_BYTES)
            parser->step = parser->word == HTTP_HOST ? HTTP_AT_HOST : HTTP_AT_OTHER_FIELD;
    }
    return HTTP_PROGRESS;
}

/* Any event but HTTP_PROGRESS is the last. */
static __always_inline enum http_event http_advance(struct http_parser *parser, struct host_name *name, __u8 byte) {
    if (++parser->read > HTTP_MAX_HEAD_BYTES)
        return parser->step == HTTP_AT_START || parser->step >= HTTP_AT_FIELD || parser->form >= HTTP_FORM_PATH
                   ? HTTP_NAMELESS
                   : HTTP_OTHER_PROTOCOL;
    if (parser->step <= HTTP_AT_METHOD)
        return http_take_method(parser, byte);
    return parser->step <= HTTP_AT_REST ? http_take_first_line(parser, name, byte)
                                        : http_take_field(parser, name, byte);
}
