#include "redact/memo.h"

#include <string.h>

static size_t place_of(const char *text, size_t size) {
    uint32_t hash = 0;

    while (size--)
        hash = 33 * hash + (uint8_t)*text++;
    return hash % MEMO_PLACES;
}

bool memo_has(const struct memo *memo, const char *text, size_t size) {
    if (size == 0 || size > sizeof(memo->places->text))
        return false;
    size_t place = place_of(text, size);

    return memo->places[place].size == size && memcmp(memo->places[place].text, text, size) == 0;
}

void memo_add(struct memo *memo, const char *text, size_t size) {
    if (size > sizeof(memo->places->text))
        return;
    size_t place = place_of(text, size);

    memo->places[place].size = size;
    memcpy(memo->places[place].text, text, size);
}
