#include "top/held_request.h"

#include "base/base64.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "top/listing.h"

static char *spell_line(const char *bytes, size_t size) {
    cleanup(buffer_release) struct buffer text = {0};

    buffer_add_text(&text, "| ");
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '\0' || (bytes[i] == '\\' && i + 1 < size && bytes[i + 1] == 'x'))
            buffer_printf(&text, "\\x%02x", bytes[i]);
        else
            buffer_add(&text, bytes + i, 1);
    return text_printable(text.bytes);
}

void held_request_write(json_object *summary, const char *bytes, size_t size,
                        void (*put)(void *context, const char *line), void *context) {
    static const char *const facts[][2] = {
        {"Workspace", "workspace"}, {"Agent", "agent"},
        {"Method", "method"},       {"Upstream", "upstream"},
        {"Path", "path"},           {"Credential", "credential"},
        {"Tool", "tool"},           {"Tools", "tools"},
        {"Stripped", "redacted"},   {"Seconds left", "secondsLeft"},
    };
    bool in_headers = true;

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        cleanup(freep) char *value = field_text(summary, facts[i][1]);
        cleanup(freep) char *line = format("%-13s %s", facts[i][0], value);

        if (json_object_object_get(summary, facts[i][1]))
            put(context, line);
    }
    put(context, "");
    for (const char *start = bytes, *end = bytes + size; start < end;) {
        const char *stop = memchr(start, '\n', end - start) ?: end;
        size_t length = stop - start - (in_headers && stop > start && stop[-1] == '\r');
        cleanup(freep) char *line = spell_line(start, length);

        put(context, line);
        in_headers &= length > 0;
        start = stop + 1;
    }
}

bool held_request_is_whole(json_object *summary) {
    size_t size = 0;
    cleanup(freep) char *part = base64_decode(json_text(summary, "part") ?: "", &size);

    return summary && part && (int64_t)size == json_number(summary, "size");
}
