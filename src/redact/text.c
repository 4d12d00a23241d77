#include "redact/text.h"

#include <pthread.h>

#include "base/cleanup.h"
#include "base/memory.h"

// clang-format off
/* The end of a name. `DB_PASSWORD_PROD` holds a secret; `--password-file`, `--max-tokens` and `--key` do not. */
#define SECRET_NAME \
    "(?i:(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|account)key|(?<=\\w)[_-]key)" \
    "\\d{0,4}+(?:[_-](?!file|path|dir|stdin|fd|ur[il]|name|id|type|env|helper|limit|count|len|size)[a-z0-9]{1,20}+){0,2}" \
    "|_pwd|[_-]pat|[_-]pass|[_-]auth|bearer|cookie|authorization)"

/* An unclosed quote runs to the end, so that a value never fails after a long scan. */
#define QUOTED_VALUE "(?:\"(?:[^\"\\\\]++|\\\\.?)*+\"?|'[^']*+'?|\\\\\"[^\"]*+\"?)"
#define VALUE "(?:" QUOTED_VALUE "|(?:[^\\s\"'&;|\\\\]++|\\\\[^\"])++)"

#define SHAPE(kind, pattern) "|(?:" pattern ")(*:" kind ")"
#define AFTER(kind, before, pattern) "|" before "\\K" pattern "(*:" kind ")"

/* What gives itself away at the start of a word. */
#define SHAPES \
    "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\\b(*:aws-key)" \
    SHAPE("github-token", "gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\\w{30,}+") \
    SHAPE("gitlab-token", "glpat-[\\w-]{20,}+") \
    SHAPE("anthropic-key", "sk-ant-[\\w-]{20,}+") \
    SHAPE("openai-key", "sk-(?:proj|svcacct|admin)-[\\w-]{20,}+|sk-[A-Za-z0-9]{32,}+") \
    SHAPE("huggingface-token", "hf_[A-Za-z0-9]{30,}+") \
    SHAPE("slack-token", "(?:xox[a-z]|xapp)-\\d[\\w-]{10,}+") \
    AFTER("slack-token", "hooks\\.slack\\.com/services/", "[\\w/]++") \
    SHAPE("google-key", "AIza[\\w-]{35,}+|ya29\\.[\\w.-]{20,}+|GOCSPX-[\\w-]{20,}+") \
    SHAPE("jwt", "(?<![_-])eyJ[\\w-]{8,}+\\.[\\w-]++\\.[\\w.-]*+") \
    SHAPE("stripe-key", "[sr]k_live_[A-Za-z0-9]{20,}+") \
    SHAPE("npm-token", "npm_[A-Za-z0-9]{36,}+") \
    SHAPE("pypi-token", "pypi-AgE[\\w-]{50,}+") \
    SHAPE("digitalocean-token", "do[por]_v1_[a-f0-9]{64}")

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
    "|(?<![A-Za-z0-9])(?:"
        SHAPES
        AFTER("authorization", "(?i:authorization):[ \\t]{0,8}+", "[^\\r\\n\"']++")
        AFTER("cookie", "(?i:cookie):[ \\t]{0,8}+", "[^\\r\\n\"']++")
        AFTER("authorization", "Bearer ", "[\\w.~+/=-]{16,}+")
        AFTER("secret", "(?<!-)--?+(?!no-)[\\w-]{0,48}?" SECRET_NAME "[ \\t]{1,8}+(?!--)", VALUE)
        AFTER("password", "(?<!-)(?:-u ?|--(?:proxy-)?user[ =])[\"']?(?!\\d++:)[\\w.@-]{1,128}+:", VALUE)
    ")"
    AFTER("password", "://[^\\s/:\"']{0,256}+:", "[^\\s/\"']+(?=@)")
    AFTER("secret", "://", "[\\w-]{32,}+(?=@)")
    AFTER("secret", "[?&](?i:key|sig|auth|code|(?:x-amz-|x-goog-)?signature)=", "[^\\s\"'&#]++")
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
    "|(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt]))(?<![\\w+/-]{100})(?:"
        SHAPES
        AFTER("aws-key", "(?i:(?:aws_?)?secret_?access_?key)" ASSIGNED, "[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/])")
        AFTER("aws-key", "(?i:(?:aws_?)?session_?token)" ASSIGNED, "[A-Za-z0-9+/]{100,}+=*+")
        AFTER("azure-key", "(?:Account|SharedAccess)Key=", "[A-Za-z0-9+/]{40,}+=*+")
        AFTER("authorization", "Bearer ", "(?=[A-Za-z_.~+/-]{0,64}+\\d)[\\w.~+/=-]{20,}+")
    ")";
// clang-format on

static struct redact_pattern *secrets, *certain_secrets, *names;

static struct redact_pattern *compile(const char *source) {
    cleanup(freep) char *error = NULL;

    return must(redact_pattern_new(NULL, source, &error));
}

static void compile_patterns(void) {
    secrets = compile(secret_pattern);
    names = compile(SECRET_NAME "\\z");
}

static void prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_patterns);
}

char *redact_text(const char *text, size_t size, size_t *ret_size) {
    cleanup(redaction_release) struct redaction redaction = {0};

    prepare();
    redaction_add(&redaction, secrets);
    return redaction_apply(&redaction, text, size, ret_size);
}

bool redact_is_secret_name(const char *name, size_t size) {
    prepare();
    return redact_pattern_matches(names, name, size);
}

static void compile_certain_pattern(void) {
    certain_secrets = compile(certain_pattern);
    redact_pattern_index(certain_secrets);
}

const struct redact_pattern *redact_certain_secrets(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, compile_certain_pattern);
    return certain_secrets;
}
