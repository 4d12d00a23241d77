#include "gateway/verbatim.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "gateway/scan.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define BASE64 ALPHANUMERIC "+/"
#define BASE64_OF_EITHER_KIND BASE64 "-_"
#define SHORTEST_DATA 256 /* longer than the keys that pass for base64 */
#define MIME_LINE 76

/* MCP allows a JWT as a session's id. */
bool is_verbatim_header(const char *name) {
    return strcasecmp(name, "mcp-session-id") == 0 || strcasecmp(name, "last-event-id") == 0;
}

/* It stops at the first nested value, which keeps the time linear however deep the JSON is. */
const char *signed_thinking(const char *object) {
    const char *text = NULL;
    bool is_thinking = false, is_signed = false;

    for (struct member member = {0}; scan_next(object, &member) && !strchr("{[", *member.value);) {
        if (text_after(member.key, "\"type\""))
            is_thinking = text_after(member.value, "\"thinking\"");
        else if (text_after(member.key, "\"signature\""))
            is_signed = member.value[0] == '"' && member.value[1] != '"';
        else if (text_after(member.key, "\"thinking\""))
            text = member.value;
    }
    return is_thinking && is_signed ? text : NULL;
}

static bool is_base64(const char *text, const char *end, const char *alphabet) {
    size_t line;

    if (end - text < SHORTEST_DATA)
        return false;
    while ((line = strspn(text, alphabet)) == MIME_LINE && (text[line] == '\r' || text[line] == '\n'))
        text += line + strspn(text + line, "\r\n");
    return text + line + strspn(text + line, "=\r\n") == end;
}

bool is_encoded_data(const struct buffer *key, const struct buffer *value) {
    static const char *const fields[][2] = {
        {"data", BASE64},
        {"blob", BASE64},
        {"file_data", BASE64},
        {"signature", BASE64},
        {"encrypted_content", BASE64_OF_EITHER_KIND},
        {"thoughtSignature", BASE64_OF_EITHER_KIND},
        {"thought_signature", BASE64_OF_EITHER_KIND},
    };

    if (value->size < SHORTEST_DATA)
        return false;

    const char *end = value->bytes + value->size, *type = text_after(value->bytes, "data:");
    const char *content = type ? text_after(type + strspn(type, BASE64 ".-"), ";base64,") : NULL;
    if (content)
        return is_base64(content, end, BASE64);
    for (size_t i = 0; key->size && i < COUNT_OF(fields); i++)
        if (text_equal(key->bytes, fields[i][0]))
            return is_base64(value->bytes, end, fields[i][1]);
    return false;
}
