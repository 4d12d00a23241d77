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
static const char *read_block(const char *object, bool *ret_is_signed) {
    const char *type = NULL, *thinking = NULL, *content = NULL;

    *ret_is_signed = false;
    for (struct member member = {0}; scan_next(object, &member) && !strchr("{[", *member.value);) {
        if (scan_is(member.key, "type"))
            type = member.value;
        else if (scan_is(member.key, "signature") || scan_is(member.key, "encrypted_content"))
            *ret_is_signed |= member.value[0] == '"' && member.value[1] != '"';
        else if (scan_is(member.key, "thinking"))
            thinking = member.value;
        else if (scan_is(member.key, "content"))
            content = member.value;
    }
    if (scan_is(type, "thinking") || scan_is(type, "thinking_delta"))
        return thinking;
    return scan_is(type, "compaction") || scan_is(type, "compaction_delta") ? content : NULL;
}

const char *text_to_be_signed(const char *object) {
    return read_block(object, &(bool){false});
}

const char *signed_text(const char *object) {
    bool is_signed;
    const char *text = read_block(object, &is_signed);

    return is_signed ? text : NULL;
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
