#include "gateway/headers.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

static const char *const hop_by_hop[] = {
    "connection", "keep-alive", "proxy-*", "te", "trailer", "transfer-encoding", "upgrade", "content-length", NULL,
};

static const char *const not_for_upstream[] = {
    "host",
    "expect",
    "accept-encoding",
    "content-encoding",
    "http2-settings",
    "forwarded",
    "x-forwarded-*",
    "x-real-ip",
    /* With a key of its own choosing, an agent could store data in a stranger's account at the same upstream. */
    "authorization",
    "cookie",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    "x-amz-security-token",
    "private-token",
    "x-auth-token",
    NULL,
};

/* A cookie could stand in for the credential. */
static const char *const not_for_agent[] = {"set-cookie", "alt-svc", NULL};

static const char *const overrides[] = {
    "x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url", NULL,
};

bool is_token(const char *text) {
    for (const char *at = text; *at; at++)
        if ((uint8_t)*at >= 0x80 || !(isalnum(*at) || strchr("!#$%&'*+-.^_`|~", *at)))
            return false;
    return *text;
}

bool is_header_value(const char *text) {
    for (; *text; text++)
        if (((uint8_t)*text < ' ' && *text != '\t') || *text == 0x7f)
            return false;
    return true;
}

const char *headers_add(struct headers *headers, const char *name, const char *value) {
    if (!is_token(name) || !is_header_value(value))
        return "A header has a character that HTTP does not allow there.";
    value += strspn(value, " \t");

    size_t size = strlen(value);
    while (size && isblank((uint8_t)value[size - 1]))
        size--;
    headers->bytes += strlen(name) + size;
    if (headers->count == MAX_HEADERS || headers->bytes > MAX_HEADER_BYTES)
        return "There are more than 128 headers, or more than 16 KiB of them.";

    struct header *header = array_append(headers->list, headers->count);
    header->name = text_copy(name);
    buffer_add(&header->value, value, size);
    return NULL;
}

static void header_release(struct header *header) {
    free(header->name);
    buffer_release(&header->value);
}

void headers_release(struct headers *headers) {
    for (size_t i = 0; i < headers->count; i++)
        header_release(&headers->list[i]);
    free(headers->list);
    *headers = (struct headers){0};
}

static int fold(char character) {
    return character == '_' ? '-' : tolower((uint8_t)character);
}

static bool is_named(const struct header *header, const char *name) {
    const char *at = header->name;

    while (*at && fold(*at) == fold(*name))
        at++, name++;
    return *name == '*' || (!*at && !*name);
}

const char *headers_get(const struct headers *headers, const char *name) {
    for (size_t i = 0; i < headers->count; i++)
        if (is_named(&headers->list[i], name))
            return headers->list[i].value.bytes;
    return NULL;
}

size_t headers_count(const struct headers *headers, const char *name) {
    size_t count = 0;

    for (size_t i = 0; i < headers->count; i++)
        count += is_named(&headers->list[i], name);
    return count;
}

void headers_remove(struct headers *headers, const char *name) {
    size_t kept = 0;

    for (size_t i = 0; i < headers->count; i++)
        if (is_named(&headers->list[i], name))
            header_release(&headers->list[i]);
        else
            headers->list[kept++] = headers->list[i];
    headers->count = kept;
}

const char *headers_check_request(const struct headers *headers) {
    const char *coding = headers_get(headers, "transfer-encoding");

    if (headers_count(headers, "content-length") + headers_count(headers, "transfer-encoding") > 1)
        return "The request gives its length more than once.";
    if (coding && strcasecmp(coding, "chunked") != 0)
        return "The only transfer encoding is chunked.";
    if (headers_count(headers, "content-type") > 1)
        return "The request has more than one Content-Type.";
    for (const char *const *name = overrides; *name; name++)
        if (headers_get(headers, *name))
            return "A header asks for another method or path than the request's own.";
    return NULL;
}

bool headers_say_compressed(const struct headers *headers) {
    for (size_t i = 0; i < headers->count; i++)
        if (is_named(&headers->list[i], "content-encoding") && headers->list[i].value.size &&
            strcasecmp(headers->list[i].value.bytes, "identity") != 0)
            return true;
    return false;
}

static void remove_all(struct headers *headers, const char *const *names) {
    for (; *names; names++)
        headers_remove(headers, *names);
}

static void remove_hop_by_hop(struct headers *headers) {
    cleanup(buffer_release) struct buffer named = {0};

    for (size_t i = 0; i < headers->count; i++) {
        if (is_named(&headers->list[i], "connection")) {
            buffer_add_text(&named, headers->list[i].value.bytes);
            buffer_add_text(&named, ",");
        }
    }
    for (char *rest = named.bytes; rest;)
        headers_remove(headers, strsep(&rest, ", \t*"));
    remove_all(headers, hop_by_hop);
}

void headers_filter_request(struct headers *headers) {
    remove_hop_by_hop(headers);
    remove_all(headers, not_for_upstream);
}

void headers_filter_reply(struct headers *headers) {
    remove_hop_by_hop(headers);
    remove_all(headers, not_for_agent);
}
