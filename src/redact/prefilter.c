/*
 * redact_text knows a secret by its shape, by a name before it, or by the marks around it. The shapes and the names are
 * asked of the rules themselves. A pattern of any other kind needs its marks here.
 */

#include "redact/prefilter.h"

#include "base/cleanup.h"
#include "redact/memo.h"
#include "redact/script.h"
#include "redact/shapes.h"
#include "redact/text.h"

#define AFTER_A_NAME " \t\"'\\:="
#define LONG_BASE64 100 /* after this much, the certain secrets overlook a shape */

bool prefilter_is_secret_name(const char *name, size_t size) {
    static struct memo harmless;

    if (memo_has(&harmless, name, size))
        return false;
    if (redact_is_secret_name(name, size))
        return true;
    memo_add(&harmless, name, size);
    return false;
}

static bool is_in_name(char byte) {
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' || byte == '-';
}

/* Any name counts in a query. */
static bool has_name(const char *text) {
    for (const char *name = text, *at = text; *at; at++) {
        if (is_in_name(*at))
            continue;
        if (*at == '=' && name > text && (name[-1] == '?' || name[-1] == '&'))
            return true;
        if (at > name && strchr(AFTER_A_NAME, *at) && prefilter_is_secret_name(name, at - name))
            return true;
        name = at + 1;
    }
    return false;
}

/* Of a private key, of a login in a URL, and of one after `-u` or `--user`. */
static bool has_marks(const char *text) {
    return strstr(text, "-----") || (strchr(text, ':') && (strchr(text, '@') || strstr(text, "-u")));
}

static bool has_long_base64(const char *text) {
    size_t run = 0;

    for (; *text && run < LONG_BASE64; text++)
        run = is_in_name(*text) || *text == '+' || *text == '/' ? run + 1 : 0;
    return run == LONG_BASE64;
}

/* The certain secrets have every shape, and an index. */
static bool has_shape(const char *text, size_t size) {
    cleanup(redaction_release) struct redaction shapes = {0};

    if (!redact_pattern_may_match(redact_certain_secrets(), text, size, SHORTEST_SHAPE))
        return false;
    redaction_add(&shapes, redact_certain_secrets());
    cleanup(freep) char *masked = redaction_apply(&shapes, text, size, NULL);
    return masked || (size > LONG_BASE64 && has_long_base64(text));
}

static bool has_password(const char *text, size_t size) {
    struct masks masks = {0};

    /* One word is no command. */
    if (!strpbrk(text, " \t\r(`)\""))
        return false;
    script_find_passwords(text, size, &masks);
    free(masks.list);
    return masks.count > 0;
}

bool prefilter_may_mask(const char *text) {
    size_t size = strlen(text);

    return has_marks(text) || has_name(text) || has_shape(text, size) || has_password(text, size);
}
