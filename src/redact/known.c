#include "redact/known.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/memory.h"
#include "redact/spelling.h"

#define SHORTEST_VALUE 6
#define SHORTEST_WITHIN_WORDS 12 /* so that a password `postgres` leaves /usr/lib/postgresql alone */

void known_add(struct known_values *known, const char *kind, const char *value, enum secrecy secrecy) {
    size_t size = strlen(value);
    const uint8_t starts[] = {tolower((uint8_t)*value), toupper((uint8_t)*value), '%', '\\', *value == ' ' ? '+' : '%'};

    if (size < SHORTEST_VALUE || secrecy == SECRECY_NONE)
        return;
    known->shortest = known->count ? MIN(known->shortest, size) : size;
    for (size_t i = 0; i < sizeof(starts); i++)
        known->first_bytes[starts[i]] = MAX(known->first_bytes[starts[i]], (uint8_t)secrecy);
    *array_append(known->list, known->count) = (struct known_value){text_copy(kind), text_copy(value), size, secrecy};
}

void known_release(struct known_values *known) {
    for (size_t i = 0; i < known->count; i++) {
        explicit_bzero(known->list[i].text, known->list[i].size);
        free(known->list[i].text);
        free(known->list[i].kind);
    }
    free(known->list);
    *known = (struct known_values){0};
}

/* How many bytes at the start of the text, which is not empty, stand for the wanted one; or 0. */
typedef size_t byte_reader(uint8_t wanted, const char *text, size_t size);

static size_t read_plain(uint8_t wanted, const char *text, size_t) {
    return tolower((uint8_t)*text) == tolower(wanted);
}

/* Also a form's `+` for a space, JSON's letters for white space, and a shell's backslash before any sign. */
static size_t read_escaped(uint8_t wanted, const char *text, size_t size) {
    int letter = wanted == '\n' ? 'n' : wanted == '\r' ? 'r' : wanted == '\t' ? 't' : wanted;

    if (size >= 2 && text[0] == '\\' && (uint8_t)text[1] == letter && !isalnum(wanted))
        return 2;
    if (wanted == ' ' && *text == '+')
        return 1;
    return spelling_of(tolower(wanted), text, size) ?: spelling_of(toupper(wanted), text, size);
}

/* The letter or digit that ends an escape, as in `%20` or `\n`, is no part of a word. */
static bool follows_word(const char *text, size_t at) {
    if (at == 0 || !isalnum((uint8_t)text[at - 1]))
        return false;
    return !(at >= 2 && text[at - 2] == '\\') && !(at >= 3 && text[at - 3] == '%') &&
           !(at >= LONGEST_SPELLING && memcmp(text + at - LONGEST_SPELLING, "\\u", 2) == 0);
}

/* Returns where the value ends if it begins at `at`, or else 0. */
static size_t end_of(const struct known_value *value, byte_reader *read_byte, const char *text, size_t size,
                     size_t at) {
    size_t start = at;

    for (const char *wanted = value->text; *wanted; wanted++) {
        at += at > start && at < size && text[at] == '.' && *wanted != '.';

        size_t length = at < size ? read_byte(*wanted, text + at, size - at) : 0;
        if (length == 0)
            return 0;
        at += length;
    }
    if (value->size >= SHORTEST_WITHIN_WORDS)
        return at;
    return follows_word(text, start) || (at < size && isalnum((uint8_t)text[at])) ? 0 : at;
}

void known_find(const struct known_values *known, enum secrecy least, const char *text, size_t size,
                struct masks *masks) {
    for (; known; known = known->also)
        for (size_t at = 0; known->count && at + known->shortest <= size; at++) {
            if (known->first_bytes[(uint8_t)text[at]] < least)
                continue;
            for (const struct known_value *value = known->list; value < known->list + known->count; value++) {
                if (value->secrecy < least || value->size > size - at)
                    continue;

                /* A value that itself holds what looks like an escape may stand as it is. */
                size_t end = end_of(value, read_escaped, text, size, at) ?: end_of(value, read_plain, text, size, at);
                if (end)
                    masks_add(masks, at, end, value->kind);
            }
        }
}
