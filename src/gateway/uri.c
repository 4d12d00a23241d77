#include "gateway/uri.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "gateway/override.h"

/* Not `;` and `+`, which some servers take for the start of parameters and for a space. */
#define KEPT_IN_PATH "/!$&'()*,=:@"
#define KEPT_IN_QUERY KEPT_IN_PATH ";+?%[]"

static bool is_escape(const char *text, const char *end) {
    return end - text >= 3 && text[0] == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
}

bool percent_decode(const char *text, size_t size, struct buffer *out) {
    char *next = buffer_reserve(out, size);
    bool is_sound = true;

    for (const char *end = text + size; text < end;) {
        if (is_escape(text, end)) {
            *next++ = strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 3;
        } else {
            is_sound &= *text != '%';
            *next++ = *text++;
        }
    }
    *next = '\0';
    out->size = next - out->bytes;
    return is_sound;
}

void percent_encode(const char *text, size_t size, const char *kept, struct buffer *out) {
    static const char digits[] = "0123456789ABCDEF";

    buffer_add(out, "", 0);
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = text[i];

        if (byte && byte < 0x80 && (isalnum(byte) || strchr("-._~", byte) || strchr(kept, byte)))
            buffer_add(out, text + i, 1);
        else
            buffer_add(out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
    }
}

/* Refuses whatever one server would read as a single name, and another as several or as a step up. */
static const char *check_segment(const struct buffer *segment) {
    const char *end = segment->bytes + segment->size;
    uint32_t character;

    for (const char *at = segment->bytes; at < end;) {
        size_t length = utf8_decode(at, end - at, &character);

        if (length == 0 || character < ' ' || character == 0x7f)
            return "The path has a control character, or is not UTF-8.";
        if (character == '/' || character == '\\')
            return "The path has an encoded slash or a backslash, which servers read in different ways.";
        if (is_escape(at, end))
            return "The path is percent-encoded twice.";
        at += length;
    }
    if (text_after(segment->bytes, ".;") || text_after(segment->bytes, "..;"))
        return "The path has a dot segment with parameters.";
    return NULL;
}

static const char *normalise(const char *text, const char *end, struct buffer *path) {
    cleanup(buffer_release) struct buffer segment = {0};

    buffer_add(path, "", 0);
    while (text < end) {
        size_t length = strcspn(++text, "/?");

        segment.size = 0;
        if (!percent_decode(text, length, &segment))
            return "The path has a percent sign that begins no escape.";
        const char *fault = check_segment(&segment);
        if (fault)
            return fault;
        text += length;

        bool goes_up = text_equal(segment.bytes, ".."), is_name = !goes_up && length && !text_equal(segment.bytes, ".");
        if (goes_up && path->size)
            path->size = (char *)memrchr(path->bytes, '/', path->size) - path->bytes;
        if (is_name || text == end)
            buffer_add_text(path, "/");
        if (is_name)
            buffer_add(path, segment.bytes, segment.size);
    }
    return NULL;
}

const char *uri_parse(const char *text, struct uri *target) {
    cleanup(buffer_release) struct buffer whole = {0};
    const char *query = strchrnul(text, '?');

    if (strlen(text) > MAX_TARGET_BYTES)
        return "The path and the query are longer than 8192 bytes.";
    if (*text != '/')
        return "The target must be a path: the gateway is a base URL, not a proxy.";
    for (const char *at = text; *at; at++)
        if ((uint8_t)*at <= ' ' || *at == 0x7f || *at == '#')
            return "The target has a space, a control character or a fragment.";
    const char *fault = normalise(text, query, &whole);
    if (fault)
        return fault;

    const char *path = strchrnul(whole.bytes + 1, '/');
    target->route = must(strndup(whole.bytes + 1, path - whole.bytes - 1));
    buffer_add_text(&target->path, path);
    buffer_add_text(&target->query, query);
    return form_overrides_method(query, strlen(query)) ? "The query asks for another method with _method." : NULL;
}

void uri_release(struct uri *target) {
    free(take_ptr(target->route));
    buffer_release(&target->path);
    buffer_release(&target->query);
}

void uri_encode(const struct uri *target, struct buffer *out) {
    percent_encode(target->path.bytes, target->path.size, KEPT_IN_PATH, out);
    percent_encode(target->query.bytes, target->query.size, KEPT_IN_QUERY, out);
}
