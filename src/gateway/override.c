#include "gateway/override.h"

#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "gateway/scan.h"
#include "gateway/uri.h"

#define DISPOSITION "content-disposition"

/* What follows the name, or NULL. PHP drops leading spaces, and reads a dot as an underscore. */
static const char *after_name(const char *text) {
    text += strspn(text, " +");
    return (*text == '_' || *text == '.') && strncasecmp(text + 1, "method", strlen("method")) == 0
               ? text + strlen("_method")
               : NULL;
}

bool form_overrides_method(const char *text, size_t size) {
    cleanup(buffer_release) struct buffer name = {0};

    for (size_t start = 0, at = 0; at < size; at++) {
        if (text[at] == '=' && start <= at) {
            name.size = 0;
            percent_decode(text + start, at - start, &name);

            const char *rest = after_name(name.bytes);
            if (rest && !*rest)
                return true;
            start = SIZE_MAX;
        } else if (text[at] == '&' || text[at] == ';' || text[at] == '?') {
            start = at + 1;
        }
    }
    return false;
}

static bool is_name_parameter(const char *text) {
    if (strncasecmp(text, "name", strlen("name")) != 0)
        return false;
    text += strlen("name");

    const char *rest = after_name(text + strspn(text, "=\"'\\ \t"));
    return rest && strchr("\"'; \t\r\n", *rest);
}

/* Servers differ on where a part begins, so any line counts that looks like its header, with its folded lines. */
bool multipart_overrides_method(const char *text, size_t size) {
    bool in_header = false;

    for (size_t at = 0; at < size; at++) {
        if (text[at] == '\n' && text[at + 1] != ' ' && text[at + 1] != '\t')
            in_header = strncasecmp(text + at + 1, DISPOSITION, strlen(DISPOSITION)) == 0;
        else if (in_header && strchr(":; \t", text[at]) && is_name_parameter(text + at + 1))
            return true;
    }
    return false;
}

bool json_overrides_method(const char *text) {
    cleanup(buffer_release) struct buffer key = {0};
    const char *value = scan_first(text);

    for (struct member member = {0}; *value == '{' && scan_next(value, &member);) {
        scan_string(member.key, &key);
        if (strcasecmp(key.bytes, "_method") == 0)
            return true;
    }
    return false;
}
