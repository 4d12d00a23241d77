#include "redact/text.h"

#include <pthread.h>

#include "base/cleanup.h"
#include "redact/script.h"
#include "redact/shapes.h"

// clang-format off
/* An unclosed quote runs to the end, so that a value never fails after a long scan. */
#define QUOTED_VALUE "(?:\"(?:[^\"\\\\]++|\\\\.?)*+\"?|'[^']*+'?|\\\\\"[^\"]*+\"?)"
#define VALUE "(?:" QUOTED_VALUE "|(?:[^\\s\"'&;|\\\\]++|\\\\[^\"])++)"

#define KEY_START "-----BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY"
#define KEY_REST ".*?(?:-----END [A-Z0-9 ]{1,48}-----|\\z)(*:private-key)"
/* Up to its END. One that was cut short ends with its last line of base64, and not with the text. */
#define KEY_LINES \
    "(?:(?:[^-]++|-(?!----(?:BEGIN|END) ))*+-----END [A-Z0-9 ]{0,32}PRIVATE KEY[A-Z ]{0,8}+-{0,5}+" \
    "|.{0,256}?[A-Za-z0-9+/]{40,}+(?:(?:(?!-----).){1,160}?[A-Za-z0-9+/]{40,}+)*+" \
    "(?:(?:\\r?\\n|\\\\n)[A-Za-z0-9+/]++(?![^=\\r\\n\\\\\"']))?+=*+)(*:private-key)"
#define ASSIGNED "[\\\\\"' \\t]{0,8}+[:= ][\\\\\"' \\t]{0,8}+"

/*
 * The match is the secret, and the mark is its kind. Time stays linear because each branch either fails within a bounded
 * length, or cannot begin again inside the run of bytes over which it failed.
 */
static const char secret_pattern[] =
    KEY_START KEY_REST
    "|" WORD_START "(?:"
        SHAPES
        AFTER("authorization", "(?i:authorization):[ \\t]{0,8}+", "[^\\r\\n\"']++")
        AFTER("cookie", "(?i:cookie):[ \\t]{0,8}+", "[^\\r\\n\"']++")
        AFTER("authorization", "Bearer ", "[\\w.~+/=-]{16,}+")
        AFTER("secret", "(?<!-)--?+(?!no-)[\\w-]{0,48}?" SECRET_NAME "[ \\t]{1,8}+(?!--)", VALUE)
        AFTER("password", "(?<!-)(?:-u ?|--(?:proxy-)?user[ =])[\"']?(?!\\d++:)[\\w.@-]{1,128}+:", VALUE)
    ")"
    AFTER("password", "://[^\\s/:\"']{0,256}+:", "[^\\s/\"']+(?=@)")
    AFTER("secret", "://", "[\\w-]{32,}+(?=@)")
    AFTER("secret", SECRET_IN_QUERY, "[^\\s\"'&#]++")
    AFTER("secret", SECRET_NAME "=(?!=)", VALUE)
    AFTER("secret", SECRET_NAME "(?:\\\\?[\"'])?[ \\t]{0,8}+[:=][ \\t]{0,8}+", QUOTED_VALUE)
    /* A header or a line of YAML, but not prose such as `token: handle expiry`. */
    AFTER("secret", "(?:(?<=[_-])|(?=[_-]|(?i:apikey|password)))" SECRET_NAME ":(?!:)[ \\t]{0,8}+", VALUE);

/*
 * A prompt is full of code such as `token = next()`, which must arrive as it is, so here a name alone is not enough. A
 * long run of base64 is an image or a signature, in which a short prefix turns up by chance.
 */
static const char certain_pattern[] =
    KEY_START "(?=.{0,256}?[A-Za-z0-9+/]{40})" KEY_LINES
    "|(?:" WORD_START "|(?<=\\\\[nrt]))(?<![\\w+/-]{100})(?:"
        SHAPES
        AFTER("aws-key", "(?i:(?:aws_?)?secret_?access_?key)" ASSIGNED, "[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/])")
        AFTER("aws-key", "(?i:(?:aws_?)?session_?token)" ASSIGNED, "[A-Za-z0-9+/]{100,}+=*+")
        AFTER("azure-key", "(?:Account|SharedAccess)Key=", "[A-Za-z0-9+/]{40,}+=*+")
        AFTER("authorization", "Bearer ", "(?=[A-Za-z_.~+/-]{0,64}+\\d)[\\w.~+/=-]{20,}+")
    ")";
// clang-format on

static struct redact_pattern *secrets, *certain_secrets, *names;

static void compile_patterns(void) {
    secrets = redact_pattern_built_in(secret_pattern);
    names = redact_pattern_built_in(SECRET_NAME "\\z");
}

static void prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_patterns);
}

void redact_find(const char *text, size_t size, struct masks *masks) {
    cleanup(redaction_release) struct redaction redaction = {0};

    prepare();
    redaction_add(&redaction, secrets);
    redaction_search(&redaction, text, size, masks);
    script_find_passwords(text, size, masks);
}

char *redact_text(const char *text, size_t size, size_t *ret_size) {
    struct masks masks = {0};

    redact_find(text, size, &masks);
    return masks_apply(&masks, text, size, ret_size);
}

char *redact_text_knowing(const char *text, const struct known_values *known) {
    size_t size = strlen(text);
    struct masks masks = {0};

    redact_find(text, size, &masks);
    known_find(known, SECRECY_DOUBTFUL, text, size, &masks);
    return masks_apply(&masks, text, size, NULL);
}

bool redact_is_secret_name(const char *name, size_t size) {
    prepare();
    return redact_pattern_matches(names, name, size);
}

static void compile_certain_pattern(void) {
    certain_secrets = redact_pattern_built_in(certain_pattern);
    redact_pattern_index(certain_secrets);
}

const struct redact_pattern *redact_certain_secrets(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_certain_pattern);
    return certain_secrets;
}
