#include "top/width.h"

#include <locale.h>
#include <wchar.h>

#include "base/memory.h"
#include "base/text.h"

/* wcwidth knows nothing past ASCII in the C locale, which is what sudo and cron often leave. */
int width_of_character(uint32_t character) {
    static locale_t unicode;

    if (character < 0x80)
        return 1;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(unicode);
    int width = wcwidth(character);
    uselocale(previous);
    return width < 0 ? 1 : width;
}

/* Walks until `limit` columns are full. Returns the bytes passed. */
static int walk(const char *text, int limit, int *ret_width) {
    size_t size = strlen(text), at = 0;
    int width = 0;

    while (at < size) {
        uint32_t character = '?';
        size_t length = utf8_decode(text + at, size - at, &character);
        int next = width + width_of_character(character);

        if (next > limit)
            break;
        width = next;
        at += length ?: 1;
    }
    *ret_width = width;
    return at;
}

int width_of(const char *text) {
    int width;

    walk(text, INT32_MAX, &width);
    return width;
}

int width_prefix(const char *text, int width) {
    return walk(text, width, &width);
}

char *width_fit(const char *text, int width) {
    int used;

    if (width <= 0)
        return text_copy("");
    int size = walk(text, width, &used);
    if (text[size] == '\0')
        return format("%s%*s", text, width - used, "");
    size = walk(text, width - 1, &used);
    return format("%.*s%-*s", size, text, width - used, "~");
}
