/* What the bounds of arguments add to redact_text: a value may follow its option, and may hold spaces and quotes. */

#include "redact/arguments.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "redact/cues.h"
#include "redact/memo.h"
#include "redact/text.h"

static char *mask_text(const char *text) {
    static struct memo harmless;
    size_t size = strlen(text);

    if (memo_has(&harmless, text, size))
        return NULL;
    char *masked = cues_found_in(text) ? redact_text(text, size, NULL) : NULL;
    if (!masked)
        memo_add(&harmless, text, size);
    return masked;
}

static size_t name_length(const char *text) {
    const char *end = text;

    /* With this many characters, strspn builds a table at each call. */
    while (((*end | 0x20) >= 'a' && (*end | 0x20) <= 'z') || (*end >= '0' && *end <= '9') || *end == '.' ||
           *end == '_' || *end == '-')
        end++;
    return end - text;
}

/* Also `aws configure set aws_secret_access_key VALUE`, but not `grep token FILE`. */
static bool takes_secret(const char *word) {
    size_t length = name_length(word);

    return !word[length] && (*word == '-' || strchr(word, '_')) && !text_after(word, "--no-") &&
           cue_is_secret_name(word, length);
}

static bool takes_login(const char *word) {
    return text_equal(word, "-u") || text_equal(word, "--user") || text_equal(word, "--proxy-user");
}

/* As in `sh -c` and `bash -lc`. A script that begins with NAME=VALUE goes on after the value. */
static bool takes_script(const char *word) {
    return word[0] == '-' && word[1] != '-' && word[strlen(word) - 1] == 'c';
}

static char *mask_from(const char *argument, const char *secret, const char *mask) {
    cleanup(freep) char *start = redact_text(argument, secret - argument, NULL);

    return start ? format("%s%s", start, mask) : format("%.*s%s", (int)(secret - argument), argument, mask);
}

static char *mask_argument(const char *previous, const char *argument) {
    const char *colon = takes_login(previous) ? strchr(argument, ':') : NULL;

    if (*argument && !text_after(argument, "--") && takes_secret(previous))
        return must(strdup(MASK("secret")));
    /* Neither a URL nor `1000:1000` is a login. */
    if (colon && !text_after(colon, "://") && argument + strspn(argument, "0123456789") != colon)
        return mask_from(argument, colon + 1, MASK("password"));

    /* There may be two names, as in `--env=TOKEN=VALUE`. */
    for (const char *name = argument; !takes_script(previous);) {
        size_t length = name_length(name);

        if (length == 0 || name[length] != '=' || !name[length + 1])
            break;
        if (cue_is_secret_name(name, length))
            return mask_from(argument, name + length + 1, MASK("secret"));
        name += length + 1;
    }
    return mask_text(argument);
}

/* Goes backwards, so that each argument is judged by the one before it as that was given. */
void redact_arguments(char **arguments, size_t count) {
    while (count-- > 0) {
        char *masked = mask_argument(count > 0 ? arguments[count - 1] : "", arguments[count]);

        if (masked) {
            free(arguments[count]);
            arguments[count] = masked;
        }
    }
}
