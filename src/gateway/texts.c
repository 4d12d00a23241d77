#include "gateway/texts.h"

#include <string.h>

#include "base/cleanup.h"
#include "gateway/scan.h"
#include "gateway/uri.h"
#include "gateway/verbatim.h"

static const struct buffer no_name;

struct buffer *rewrite_replace(struct rewrite *rewrite, const char *start, const char *end) {
    const char *from = rewrite->text->bytes + rewrite->done;

    buffer_add(&rewrite->copy, from, start - from);
    rewrite->done = end - rewrite->text->bytes;
    return &rewrite->copy;
}

bool rewrite_finish(struct rewrite *rewrite) {
    if (!rewrite->copy.bytes)
        return false;
    buffer_add(&rewrite->copy, rewrite->text->bytes + rewrite->done, rewrite->text->size - rewrite->done);
    buffer_replace(rewrite->text, rewrite->copy.bytes, rewrite->copy.size);
    return true;
}

static void edit_fields(struct buffer *text, text_editor *edit, void *context) {
    cleanup(buffer_release) struct buffer spaced = {0}, field = {0};
    struct rewrite rewrite = {.text = text};

    for (size_t at = 0; at < text->size; at += spaced.size + 1) {
        const char *start = text->bytes + at;
        const char *end = memchr(start, '&', text->size - at) ?: text->bytes + text->size;

        spaced.size = field.size = 0;
        buffer_add(&spaced, start, end - start);
        for (char *plus = spaced.bytes; (plus = strchr(plus, '+'));)
            *plus = ' ';
        percent_decode(spaced.bytes, spaced.size, &field);
        if (memcmp(field.bytes, start, field.size) != 0 && edit(context, &no_name, &field))
            percent_encode(field.bytes, field.size, "?=", rewrite_replace(&rewrite, start, end));
    }
    rewrite_finish(&rewrite);
}

static void edit_json(struct buffer *text, text_editor *edit, void *context) {
    cleanup(buffer_release) struct buffer name = {0}, next_name = {0}, value = {0};
    struct rewrite rewrite = {.text = text};
    const char *exempt = NULL;

    for (const char *at = scan_first(text->bytes), *end; *(at += strspn(at, "}[],: \t\r\n")); at = end) {
        if (*at == '{') {
            exempt = signed_text(at);
            end = at + 1;
            continue;
        }
        end = scan_end(at);
        value.size = 0;
        if (*at == '"')
            scan_string(at, &value);
        else if (!strchr("tfn", *at))
            buffer_add(&value, at, end - at);
        /* As it was before any edit, so that every pass over a body is shown the same texts. */
        next_name.size = 0;
        if (end[strspn(end, " \t\r\n")] == ':')
            buffer_add(&next_name, value.bytes, value.size);

        if (value.size && at != exempt && !is_encoded_data(&name, &value) && edit(context, &name, &value))
            scan_quote(value.bytes, value.size, rewrite_replace(&rewrite, at, end));
        name = take_value(next_name, name);
    }
    rewrite_finish(&rewrite);
}

void texts_edit(struct buffer *part, enum text_encoding encoding, text_editor *edit, void *context) {
    if (part->size == 0)
        return;
    /* Clients label any text as a form, so that is first taken as it is. */
    if (encoding == TEXT_JSON)
        edit_json(part, edit, context);
    else
        edit(context, &no_name, part);
    if (encoding == TEXT_FORM)
        edit_fields(part, edit, context);
}
