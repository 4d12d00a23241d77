#pragma once

/* A list of HTTP headers, and which of them pass the gateway. */

#include <stdbool.h>

#include "base/buffer.h"

#define MAX_HEADERS 128
#define MAX_HEADER_BYTES (16 << 10) /* of all names and values */

struct headers {
    struct header {
        char *name;
        struct buffer value;
    } * list;
    size_t count, bytes;
};

bool is_token(const char *text);
bool is_header_value(const char *text);

/* Returns NULL, or a sentence on why it was not added. */
const char *headers_add(struct headers *headers, const char *name, const char *value);
void headers_release(struct headers *headers);

/* Names are compared as CGI does: in any case, and with `_` for `-`. */
const char *headers_get(const struct headers *headers, const char *name);
size_t headers_count(const struct headers *headers, const char *name);
void headers_remove(struct headers *headers, const char *name);

/* Returns NULL, or a sentence on why two servers might read this request differently. */
const char *headers_check_request(const struct headers *headers);

bool headers_say_compressed(const struct headers *headers);

/* Each removes what must not pass in that direction. */
void headers_filter_request(struct headers *headers);
void headers_filter_reply(struct headers *headers);
