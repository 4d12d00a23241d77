#include "gateway/pieces.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "gateway/scan.h"
#include "gateway/vault.h"
#include "redact/text.h"

/* Of a value that only its key gives away, such as AWS's secret key. */
#define SHORTEST_NAMED_SECRET 40
#define LONGEST_SECRET_NAME 64
#define SHORTEST_KEY_LINE 16

static void find_secrets(struct redaction *redaction, const struct buffer *name, const struct buffer *text,
                         struct masks *masks) {
    cleanup(buffer_release) struct buffer pair = {0};

    if (text->size < SHORTEST_NAMED_SECRET || name->size == 0 || name->size > LONGEST_SECRET_NAME ||
        !redact_is_secret_name(name->bytes, name->size)) {
        redaction_search(redaction, text->bytes, text->size, masks);
        return;
    }
    buffer_add(&pair, name->bytes, name->size);
    buffer_add_text(&pair, "=");

    size_t skipped = pair.size;
    buffer_add(&pair, text->bytes, text->size);
    redaction_search(redaction, pair.bytes, pair.size, masks);
    for (struct mask *mask = masks->list; mask && mask < masks->list + masks->count; mask++) {
        mask->start = MAX(mask->start, skipped) - skipped;
        mask->end = MAX(mask->end, skipped) - skipped;
    }
    /* A pattern that is tied to the start of the text does not match behind the name. */
    redaction_search(redaction, text->bytes, text->size, masks);
}

/*
 * The length of the escape at that place, if the text is itself JSON or source code; or 0. Quoting doubles backslashes,
 * so only the last of a row counts: a secret then has the same pieces however often it was quoted.
 */
static size_t escape_at(const char *at) {
    if (at[0] != '\\' || !at[1])
        return 0;
    if (at[1] == 'u' && strspn(strndupa(at + 2, 4), "0123456789abcdefABCDEF") == 4)
        return UNICODE_ESCAPE;
    return strchr("\"/bfnrt", at[1]) ? 2 : 0;
}

/* A pattern sees bytes, and may begin or end within a character or an escape. */
static struct mask aligned(const char *text, struct mask mask) {
    while (mask.start && (text[mask.start] & 0xc0) == 0x80)
        mask.start--;
    while ((text[mask.end] & 0xc0) == 0x80)
        mask.end++;
    mask.start -= mask.start && text[mask.start - 1] == '\\';
    return mask;
}

/* These kinds have dots within them, so their patterns also take a sentence's full stop. */
static struct mask without_last_dots(const char *text, struct mask secret) {
    if (text_equal(secret.kind, "jwt") || text_equal(secret.kind, "google-key") ||
        text_equal(secret.kind, "authorization"))
        while (secret.end > secret.start && text[secret.end - 1] == '.')
            secret.end--;
    return secret;
}

static bool is_plain(char byte) {
    return (uint8_t)byte >= ' ' && byte != '"' && byte != '\\';
}

static bool is_base64(char byte) {
    return isalnum((uint8_t)byte) || byte == '+' || byte == '/' || byte == '=';
}

/*
 * Of a private key only the lines of base64 are taken. What stands around them, such as indentation or the line numbers
 * of an agent's file viewer, must not come back with them when the model writes the key elsewhere.
 */
static bool is_key_line(const char *start, const char *end, const char *key_end) {
    return end - start >= SHORTEST_KEY_LINE || end == key_end || strchr("\r\n\\\"'", *end) ||
           text_after(end, " -----END");
}

static bool is_private_key(const struct mask *secret) {
    return text_equal(secret->kind, "private-key");
}

/* The built-in pattern goes on behind a key, and not all that stands within the key becomes a piece of it. */
static void find_within_key(struct redaction *redaction, const char *text, struct mask key, struct masks *secrets) {
    cleanup(redaction_release) struct redaction within = {.mask_count = redaction->mask_count};
    size_t first = secrets->count, from = key.start + 1;

    redaction_add(&within, redact_certain_secrets());
    redaction_search(&within, text + from, key.end - from, secrets);
    for (size_t i = first; i < secrets->count; i++) {
        secrets->list[i].start += from;
        secrets->list[i].end += from;
    }
    redaction->mask_count = within.mask_count;
    redaction->failed |= within.failed;
}

/* A placeholder looks like a token behind `Bearer`, and a user's pattern may match its digits. */
static bool is_within_placeholder(const char *text, size_t start, size_t end) {
    for (size_t at = end - MIN(end, PLACEHOLDER_BYTES); at <= start; at++)
        if (begins_with_placeholder(text + at))
            return true;
    return false;
}

static void cut(const char *text, struct mask secret, struct masks *pieces) {
    bool is_key = is_private_key(&secret);

    for (size_t at = secret.start, end; at < secret.end; at = MAX(end, at + (escape_at(text + at) ?: 1))) {
        for (end = at; end < secret.end && (is_key ? is_base64(text[end]) : is_plain(text[end]));)
            end++;
        if (end > at && (!is_key || is_key_line(text + at, text + end, text + secret.end)) &&
            !is_within_placeholder(text, at, end))
            masks_add(pieces, at, end, secret.kind);
    }
}

void pieces_find(struct redaction *redaction, const struct buffer *name, const struct buffer *text,
                 struct masks *pieces) {
    cleanup(masks_release) struct masks secrets = {0};

    find_secrets(redaction, name, text, &secrets);
    for (size_t i = 0; i < secrets.count && !redaction->failed; i++) {
        struct mask secret = without_last_dots(text->bytes, secrets.list[i]);

        if (secret.start >= secret.end)
            continue;
        if (is_private_key(&secret))
            find_within_key(redaction, text->bytes, secret, &secrets);
        cut(text->bytes, aligned(text->bytes, secret), pieces);
        redaction->failed |= pieces->count > MAX_MASKS;
    }
}
