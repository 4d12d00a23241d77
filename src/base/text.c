#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

#include "base/memory.h"

const char *text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool path_within(const char *path, const char *root) {
    const char *rest = text_after(path, root);

    return rest && (*rest == '\0' || *rest == '/' || text_equal(root, "/"));
}

char *text_put_number(char *out, uint64_t number) {
    char *end = out + 1;

    for (uint64_t least = 10; end < out + MAX_DIGITS && number >= least; least *= 10)
        end++;
    for (char *digit = end; digit > out; number /= 10)
        *--digit = '0' + number % 10;
    return end;
}

/* mbrtowc would depend on the locale, and accepts values past U+10FFFF that JSON readers refuse. */
size_t utf8_decode(const char *text, size_t size, uint32_t *ret_character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = text[0];
    size_t length = first < 0x80 ? 1 : first < 0xc0 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf8 ? 4 : 0;

    if (length == 0 || length > size)
        return 0;
    uint32_t character = length == 1 ? first : first & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        character = character << 6 | (text[i] & 0x3f);
    }
    if (character < least[length] || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
        return 0;
    *ret_character = character;
    return length;
}

static bool steers_terminal(uint32_t character) {
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

char *text_printable(const char *text) {
    size_t size = strlen(text);
    char *copy = must(malloc(4 * size + 1));
    char *out = copy;

    for (size_t at = 0; at < size;) {
        uint32_t character;
        size_t length = utf8_decode(text + at, size - at, &character);

        if (length == 0 || steers_terminal(character)) {
            out += sprintf(out, "\\x%02x", (uint8_t)text[at++]);
        } else {
            out = mempcpy(out, text + at, length);
            at += length;
        }
    }
    *out = '\0';
    return copy;
}

void text_put_hex(char *out, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < 2 * size; i++)
        *out++ = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 0xf : bytes[i / 2] >> 4];
    *out = '\0';
}

char *text_lower(char *text) {
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}
