/* What the bounds of arguments add to redact_text: a value may follow its option, and may hold spaces and quotes. */

#include "redact/arguments.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "redact/memo.h"
#include "redact/passwords.h"
#include "redact/prefilter.h"
#include "redact/text.h"

static void find_in_text(const char *text, size_t size, struct masks *masks) {
    static struct memo harmless;
    size_t earlier = masks->count;

    if (memo_has(&harmless, text, size))
        return;
    if (prefilter_may_mask(text))
        redact_find(text, size, masks);
    if (masks->count == earlier)
        memo_add(&harmless, text, size);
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
           prefilter_is_secret_name(word, length);
}

static bool takes_login(const char *word) {
    return text_equal(word, "-u") || text_equal(word, "--user") || text_equal(word, "--proxy-user");
}

/* As in `sh -c` and `bash -lc`. A script that begins with NAME=VALUE goes on after the value. */
static bool takes_script(const char *word) {
    return word[0] == '-' && word[1] != '-' && word[strlen(word) - 1] == 'c';
}

static void add_rest(const char *argument, size_t size, const char *secret, const char *kind, struct masks *masks) {
    masks_add(masks, secret - argument, size, kind);
    redact_find(argument, secret - argument, masks);
}

static void find_in_argument(const char *previous, const char *argument, size_t size, struct masks *masks) {
    const char *colon = takes_login(previous) ? strchr(argument, ':') : NULL;

    if (*argument && !text_after(argument, "--") && takes_secret(previous)) {
        masks_add(masks, 0, size, "secret");
        return;
    }
    /* Neither a URL nor `1000:1000` is a login. */
    if (colon && colon[1] && !text_after(colon, "://") && argument + strspn(argument, "0123456789") != colon) {
        add_rest(argument, size, colon + 1, "password", masks);
        return;
    }
    /* There may be two names, as in `--env=TOKEN=VALUE`. */
    for (const char *name = argument; !takes_script(previous);) {
        size_t length = name_length(name);

        if (length == 0 || name[length] != '=' || !name[length + 1])
            break;
        if (prefilter_is_secret_name(name, length)) {
            add_rest(argument, size, name + length + 1, "secret", masks);
            return;
        }
        name += length + 1;
    }
    find_in_text(argument, size, masks);
}

void redact_arguments_knowing(char **arguments, size_t count, const struct known_values *known) {
    struct command_words command = {0};
    cleanup(freep) char *replaced = NULL; /* each argument is judged by the one before it as that was given */
    const char *previous = "";

    for (size_t i = 0; i < count; i++) {
        char *argument = arguments[i];
        size_t size = strlen(argument);
        const char *password = password_in_word(&command, argument, size);
        struct masks masks = {0};

        if (password)
            masks_add(&masks, password - argument, size, "password");
        find_in_argument(previous, argument, size, &masks);
        known_find(known, SECRECY_DOUBTFUL, argument, size, &masks);
        if (masks.count) {
            arguments[i] = masks_apply(&masks, argument, size, NULL);
            free(take_value(replaced, argument));
        }
        previous = argument;
    }
}
