#include "gateway/masking.h"

#include <string.h>

#include "base/cleanup.h"
#include "gateway/scan.h"
#include "gateway/uri.h"
#include "gateway/verbatim.h"
#include "redact/text.h"

/* Of a value that only its key gives away, such as AWS's secret key. */
#define SHORTEST_NAMED_SECRET 40
#define LONGEST_SECRET_NAME 64

/* A copy of a text, made only once some part of it is replaced. */
struct rewrite {
    struct buffer *text, copy;
    size_t done;
};

/* Gives the buffer to which the replacement is then added. */
static struct buffer *replace(struct rewrite *rewrite, const char *start, const char *end) {
    const char *from = rewrite->text->bytes + rewrite->done;

    buffer_add(&rewrite->copy, from, start - from);
    rewrite->done = end - rewrite->text->bytes;
    return &rewrite->copy;
}

static bool finish(struct rewrite *rewrite) {
    if (!rewrite->copy.bytes)
        return false;
    buffer_add(&rewrite->copy, rewrite->text->bytes + rewrite->done, rewrite->text->size - rewrite->done);
    buffer_replace(rewrite->text, rewrite->copy.bytes, rewrite->copy.size);
    return true;
}

bool mask_plain(struct redaction *redaction, struct buffer *text) {
    size_t size;
    char *masked = text->size && !redaction->failed ? redaction_apply(redaction, text->bytes, text->size, &size) : NULL;

    if (masked)
        buffer_replace(text, masked, size);
    return masked;
}

/* Clients label any text as a form, so it is first searched as it is. */
bool mask_form(struct redaction *redaction, struct buffer *text) {
    cleanup(buffer_release) struct buffer spaced = {0}, field = {0};
    bool was_masked = mask_plain(redaction, text);
    struct rewrite rewrite = {.text = text};

    for (size_t at = 0; at < text->size; at += spaced.size + 1) {
        const char *start = text->bytes + at;
        const char *end = memchr(start, '&', text->size - at) ?: text->bytes + text->size;

        spaced.size = field.size = 0;
        buffer_add(&spaced, start, end - start);
        for (char *plus = spaced.bytes; (plus = strchr(plus, '+'));)
            *plus = ' ';
        percent_decode(spaced.bytes, spaced.size, &field);
        if (memcmp(field.bytes, start, field.size) != 0 && mask_plain(redaction, &field))
            percent_encode(field.bytes, field.size, "?=", replace(&rewrite, start, end));
    }
    return finish(&rewrite) || was_masked;
}

static bool mask_after_name(struct redaction *redaction, const struct buffer *name, struct buffer *value) {
    cleanup(buffer_release) struct buffer pair = {0};

    if (value->size < SHORTEST_NAMED_SECRET || name->size == 0 || name->size > LONGEST_SECRET_NAME ||
        !redact_is_secret_name(name->bytes, name->size))
        return false;
    buffer_add(&pair, name->bytes, name->size);
    buffer_add_text(&pair, "=");
    buffer_add(&pair, value->bytes, value->size);
    if (!mask_plain(redaction, &pair))
        return false;

    bool has_name = pair.size > name->size && memcmp(pair.bytes, name->bytes, name->size) == 0;
    size_t skipped = has_name ? name->size + 1 : 0;
    value->size = 0;
    buffer_add(value, pair.bytes + skipped, pair.size - skipped);
    return true;
}

static bool mask_value(struct redaction *redaction, const struct buffer *name, struct buffer *value) {
    if (is_encoded_data(name, value))
        return false;

    bool was_masked = mask_after_name(redaction, name, value);
    return mask_plain(redaction, value) || was_masked;
}

bool mask_json(struct redaction *redaction, struct buffer *text) {
    cleanup(buffer_release) struct buffer name = {0}, value = {0};
    struct rewrite rewrite = {.text = text};
    const char *thinking = NULL;

    for (const char *at = scan_first(text->bytes), *end; *(at += strspn(at, "}[],: \t\r\n")); at = end) {
        if (*at == '{') {
            thinking = signed_thinking(at);
            end = at + 1;
            continue;
        }
        end = scan_end(at);
        value.size = 0;
        if (*at == '"')
            scan_string(at, &value);
        else if (!strchr("tfn", *at))
            buffer_add(&value, at, end - at);

        if (at != thinking && mask_value(redaction, &name, &value))
            scan_quote(value.bytes, value.size, replace(&rewrite, at, end));
        name.size = 0;
        if (end[strspn(end, " \t\r\n")] == ':')
            buffer_add(&name, value.bytes, value.size);
    }
    return finish(&rewrite);
}
