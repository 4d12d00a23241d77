#include "redact/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static bool is_hex_of(const char *text, uint8_t byte) {
    static const char digits[] = "0123456789abcdef";

    return tolower((uint8_t)text[0]) == digits[byte >> 4] && tolower((uint8_t)text[1]) == digits[byte & 15];
}

size_t spelling_of(char byte, const char *text, size_t size) {
    if (size >= 3 && text[0] == '%' && is_hex_of(text + 1, byte))
        return 3;
    if (size >= LONGEST_SPELLING && text[0] == '\\' && memcmp(text + 1, "u00", 3) == 0 && is_hex_of(text + 4, byte))
        return LONGEST_SPELLING;
    if (size >= 2 && text[0] == '\\' && text[1] == byte && strchr("\"\\/", byte))
        return 2;
    return size >= 1 && text[0] == byte;
}
