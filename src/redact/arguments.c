/* What the bounds of arguments add to redact_text: a value may follow its option, and may hold spaces and quotes. */

#include "redact/arguments.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "redact/memo.h"
#include "redact/text.h"

/* Further into a word, the certain secrets take a shape for base64. */
#define MAX_BARE_WORD_BYTES 100

/* Without the JIT, which the systemd unit denies, a search costs 2,000 instructions a byte. Options repeat. */
static bool is_secret_name(const char *name, size_t size) {
    static struct memo harmless;

    if (memo_has(&harmless, name, size))
        return false;
    if (redact_is_secret_name(name, size))
        return true;
    memo_add(&harmless, name, size);
    return false;
}

/*
 * Whatever redact_text knows by what comes before it has a blank, a colon or an equals sign. So a word with none is a
 * secret by its shape or not at all, and the certain secrets have an index for every shape.
 */
static bool is_bare_word(const char *text, size_t size) {
    cleanup(redaction_release) struct redaction shapes = {0};

    if (size >= MAX_BARE_WORD_BYTES || strpbrk(text, " \t:="))
        return false;
    redaction_add(&shapes, redact_certain_secrets());
    cleanup(freep) char *masked = redaction_apply(&shapes, text, size, NULL);
    return !masked;
}

static char *mask_text(const char *text) {
    static struct memo harmless;
    size_t size = strlen(text);

    if (memo_has(&harmless, text, size))
        return NULL;
    char *masked = is_bare_word(text, size) ? NULL : redact_text(text, size, NULL);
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
           is_secret_name(word, length);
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
        if (is_secret_name(name, length))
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
