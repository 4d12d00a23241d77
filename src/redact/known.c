#include "redact/known.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define SHORTEST_VALUE 6
#define SHORTEST_WITHIN_WORDS 12 /* so that a password `postgres` leaves /usr/lib/postgresql alone */

void known_add(struct known_values *known, const char *kind, const char *value, enum secrecy secrecy) {
    size_t size = strlen(value);
    uint8_t *lower = &known->first_bytes[tolower((uint8_t)*value)],
            *upper = &known->first_bytes[toupper((uint8_t)*value)];

    if (size < SHORTEST_VALUE || secrecy == SECRECY_NONE)
        return;
    known->shortest = known->count ? MIN(known->shortest, size) : size;
    *lower = *upper = MAX(*lower, (uint8_t)secrecy);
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

/* Returns where the value ends if it begins at `at`, or else 0. */
static size_t end_of(const struct known_value *value, const char *text, size_t size, size_t at) {
    size_t start = at;

    for (const char *wanted = value->text; *wanted; wanted++, at++) {
        at += at > start && at < size && text[at] == '.' && *wanted != '.';
        if (at == size || tolower((uint8_t)text[at]) != tolower((uint8_t)*wanted))
            return 0;
    }
    if (value->size >= SHORTEST_WITHIN_WORDS)
        return at;
    return (start > 0 && isalnum((uint8_t)text[start - 1])) || (at < size && isalnum((uint8_t)text[at])) ? 0 : at;
}

void known_find(const struct known_values *known, enum secrecy least, const char *text, size_t size,
                struct masks *masks) {
    for (; known; known = known->also)
        for (size_t at = 0; known->count && at + known->shortest <= size; at++) {
            if (known->first_bytes[(uint8_t)text[at]] < least)
                continue;
            for (const struct known_value *value = known->list; value < known->list + known->count; value++) {
                size_t end = value->secrecy >= least && value->size <= size - at ? end_of(value, text, size, at) : 0;

                if (end)
                    masks_add(masks, at, end, value->kind);
            }
        }
}
