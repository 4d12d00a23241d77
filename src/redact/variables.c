/*
 * Variables carry both keys and settings. A setting such as a region or a directory is part of ordinary names and
 * paths, which must stay readable, since policies are written from them.
 */

#include "redact/variables.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "redact/text.h"

// clang-format off
/* A key in base64 may begin with a slash too. */
#define PATH "(?!(?=.*[A-Z])(?=.*\\d)[A-Za-z0-9+/]{32,}+=*+\\z)[.~]{0,2}+/[\\w./:@+~ \\x80-\\xff-]*+"
#define WORD "(?:[A-Z]?+[a-z]{1,15}+|[A-Z]{1,15}+)"
#define HOST "(?:https?://)?+(?:[a-z0-9-]{1,63}+\\.){2,}+[a-z]{2,8}+(?::\\d{1,5}+)?+/?+"
/* Words and short numbers, as in us-east-1 or http://model:8080/v1. */
#define WORDS "(?:" WORD "?+(?:\\d{1,8}+[a-z]?+)?+(?:[-_.:/,= ]++|\\z))++"
// clang-format on

static bool is_whole(struct redact_pattern **pattern, const char *source, const char *text) {
    if (!*pattern) {
        cleanup(freep) char *whole = format("\\A(?:%s)\\z", source);

        *pattern = redact_pattern_built_in(whole);
    }
    return redact_pattern_matches(*pattern, text, strlen(text));
}

static enum secrecy secrecy_of(const char *name, const char *value) {
    static struct redact_pattern *path, *plain, *setting;
    /* With the underscore, PASS and KEY count as DB_PASS and API_KEY do. */
    cleanup(freep) char *longer_name = format("A_%s", name);

    if (is_whole(&path, PATH, value))
        return SECRECY_NONE;
    if (redact_is_secret_name(longer_name, strlen(longer_name)))
        return SECRECY_FULL;
    if (is_whole(&plain, WORD "|.{0,7}", value))
        return SECRECY_NONE;
    return is_whole(&setting, HOST "|" WORDS, value) ? SECRECY_DOUBTFUL : SECRECY_FULL;
}

void known_add_variable(struct known_values *known, const char *name, const char *value, const char *told) {
    cleanup(freep) char *kind = format("$%.40s", name);
    const char *login = strstr(value, "://"), *host = login ? strrchr(login, '@') : NULL;
    const char *colon = host ? memchr(login + 1, ':', host - login) : NULL;

    if (!strcasestr(told, value))
        known_add(known, kind, value, secrecy_of(name, value));
    /* A program may take a URL apart, and pass its password on alone. */
    if (colon) {
        cleanup(freep) char *password = must(strndup(colon + 1, host - colon - 1));

        if (!strcasestr(told, password))
            known_add(known, kind, password, SECRECY_FULL);
    }
}
