#include "gateway/scan.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

#define REPLACEMENT 0xfffd

static const char escapes[] = "\"\\/bfnrt", escaped[] = "\"\\/\b\f\n\r\t";

struct check {
    const char *end;
    struct buffer keys; /* the decoded keys of the open objects, one after another */
    struct key {
        uint32_t start, size;
    } * places;
    size_t key_count;
    struct buffer decoded;
    bool repeats_key, is_too_complex;
};

static const char *skip_space(const char *at) {
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

/* Each of these returns what follows, or NULL. */

static const char *check_digits(const char *at) {
    size_t count = strspn(at, "0123456789");

    return count ? at + count : NULL;
}

static const char *check_number(const char *at) {
    at += *at == '-';
    at = *at == '0' ? at + 1 : check_digits(at);
    if (at && *at == '.')
        at = check_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = check_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *check_escape(const char *at) {
    if (at[1] != 'u')
        return at[1] && strchr(escapes, at[1]) ? at + 2 : NULL;
    for (int i = 2; i < 6; i++)
        if (!isxdigit((uint8_t)at[i]))
            return NULL;
    return at + 6;
}

static const char *check_string(const struct check *check, const char *at) {
    uint32_t character;

    for (at++; at && *at != '"';) {
        size_t length = (uint8_t)*at < 0x80 ? *at >= ' ' : utf8_decode(at, check->end - at, &character);

        at = *at == '\\' ? check_escape(at) : length ? at + length : NULL;
    }
    return at ? at + 1 : NULL;
}

static const char *check_key(struct check *check, const char *key) {
    const char *at = *key == '"' ? check_string(check, key) : NULL;

    check->is_too_complex = check->key_count == MAX_JSON_KEYS;
    if (!at || check->is_too_complex)
        return NULL;
    scan_string(key, &check->decoded);
    check->places[check->key_count++] = (struct key){check->keys.size, check->decoded.size};
    buffer_add(&check->keys, check->decoded.bytes, check->decoded.size);
    at = skip_space(at);
    return *at == ':' ? skip_space(at + 1) : NULL;
}

static int compare_keys(const void *left, const void *right, void *text) {
    const struct key *a = left, *b = right;

    return a->size != b->size ? (a->size < b->size ? -1 : 1)
                              : memcmp((char *)text + a->start, (char *)text + b->start, a->size);
}

static void close_object(struct check *check, size_t first) {
    struct key *keys = check->places + first;
    size_t count = check->key_count - first;

    if (count == 0)
        return;
    check->key_count = first;
    check->keys.size = keys->start;
    qsort_r(keys, count, sizeof(*keys), compare_keys, check->keys.bytes);
    for (size_t i = 1; i < count; i++)
        check->repeats_key |= compare_keys(&keys[i - 1], &keys[i], check->keys.bytes) == 0;
}

static const char *check_value(struct check *check, const char *at, int depth) {
    if (*at == '"')
        return check_string(check, at);
    if (*at != '{' && *at != '[')
        return text_after(at, "true") ?: text_after(at, "false") ?: text_after(at, "null") ?: check_number(at);
    check->is_too_complex = depth == MAX_JSON_DEPTH;
    if (check->is_too_complex)
        return NULL;

    char closer = *at == '{' ? '}' : ']';
    size_t first_key = check->key_count;
    at = skip_space(at + 1);
    for (bool has_more = *at != closer; has_more;) {
        if ((closer == '}' && !(at = check_key(check, at))) || !(at = check_value(check, at, depth + 1)))
            return NULL;
        at = skip_space(at);
        has_more = *at == ',';
        at = skip_space(at + has_more);
    }
    close_object(check, first_key);
    return *at == closer ? at + 1 : NULL;
}

enum json_form scan_check(const char *text, size_t size) {
    size_t most_keys = size / 2 < MAX_JSON_KEYS ? size / 2 + 1 : MAX_JSON_KEYS, count = 0;
    struct check check = {.end = text + size, .places = must(malloc(most_keys * sizeof(struct key)))};
    const char *at = scan_first(text);

    while (at && at < check.end) {
        const char *end = check_value(&check, at, 0);

        at = end ? skip_space(end) : NULL;
        count++;
        if (at && at < check.end && !memchr(end, '\n', at - end))
            at = NULL;
    }
    buffer_release(&check.keys);
    buffer_release(&check.decoded);
    free(check.places);
    if (!at || count == 0)
        return check.is_too_complex ? JSON_TOO_COMPLEX : JSON_INVALID;
    return count > 1 ? JSON_SEVERAL : check.repeats_key ? JSON_REPEATED_KEY : JSON_SOUND;
}

const char *scan_first(const char *text) {
    return skip_space(text_after(text, BYTE_ORDER_MARK) ?: text);
}

static const char *string_end(const char *at) {
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
        at += 2;
    return at + 1;
}

const char *scan_end(const char *value) {
    int depth = 0;

    if (!strchr("\"{[", *value))
        return value + strcspn(value, ",]} \t\r\n");
    do {
        value += strcspn(value, "\"{}[]");
        depth += (*value == '{' || *value == '[') - (*value == '}' || *value == ']');
        value = *value == '"' ? string_end(value) : value + 1;
    } while (depth > 0);
    return value;
}

bool scan_next(const char *parent, struct member *member) {
    const char *at = skip_space(member->value ? scan_end(member->value) : parent + 1);

    if (*at == '}' || *at == ']')
        return false;
    at = skip_space(at + (*at == ','));
    member->key = *parent == '{' ? at : NULL;
    member->value = member->key ? skip_space(skip_space(string_end(at)) + 1) : at;
    return true;
}

bool scan_is(const char *value, const char *text) {
    const char *rest = value && *value == '"' ? text_after(value + 1, text) : NULL;

    return rest && *rest == '"';
}

const char *scan_field(const char *object, const char *key) {
    for (struct member member = {0}; object && *object == '{' && scan_next(object, &member);)
        if (scan_is(member.key, key))
            return member.value;
    return NULL;
}

static uint32_t read_unit(const char *escape) {
    return strtoul((char[]){escape[2], escape[3], escape[4], escape[5], '\0'}, NULL, 16);
}

static void add_character(struct buffer *out, uint32_t character) {
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    char bytes[4];

    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = 0x80 | (character & 0x3f);
    bytes[0] = length == 1 ? character : 0xf00 >> length | character;
    buffer_add(out, bytes, length);
}

static const char *decode_escape(const char *at, struct buffer *out) {
    if (at[1] != 'u') {
        buffer_add(out, &escaped[strchr(escapes, at[1]) - escapes], 1);
        return at + 2;
    }

    uint32_t unit = read_unit(at), next = text_after(at + 6, "\\u") && check_escape(at + 6) ? read_unit(at + 6) : 0;
    if (unit >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
        add_character(out, 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff)));
        return at + 12;
    }
    add_character(out, unit >> 11 == 0xd800 >> 11 ? REPLACEMENT : unit);
    return at + 6;
}

void scan_string(const char *value, struct buffer *out) {
    out->size = 0;
    for (const char *at = value + 1;; at = decode_escape(at, out)) {
        size_t length = strcspn(at, "\"\\");

        buffer_add(out, at, length);
        at += length;
        if (*at == '"')
            return;
    }
}

void scan_unescape(const char *text, size_t size, struct buffer *out) {
    const char *end = text + size;

    for (const char *escape; (escape = memchr(text, '\\', end - text));) {
        bool is_valid = check_escape(escape);

        buffer_add(out, text, escape + !is_valid - text);
        text = is_valid ? decode_escape(escape, out) : escape + 1;
    }
    buffer_add(out, text, end - text);
}

void scan_quote(const char *text, size_t size, struct buffer *out) {
    buffer_add_text(out, "\"");
    for (const char *end = text + size; text < end;) {
        uint32_t character = REPLACEMENT;
        size_t length = utf8_decode(text, end - text, &character);
        const char *brief = *text && *text != '/' ? strchr(escaped, *text) : NULL;
        char escape[sizeof("\\u0000")];

        if (brief)
            buffer_add(out, (char[]){'\\', escapes[brief - escaped]}, 2);
        else if (length == 0 || character < ' ')
            buffer_add(out, escape, snprintf(escape, sizeof(escape), "\\u%04x", (uint16_t)character));
        else
            buffer_add(out, text, length);
        text += length ?: 1;
    }
    buffer_add_text(out, "\"");
}
