#include "top/screen.h"

#include <stdarg.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "top/width.h"

#define WIDEST_CHARACTER 2

void screen_add(struct screen *screen, enum role role, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);

    cleanup(freep) char *inert = text_printable(text);
    *array_append(screen->lines, screen->count) = (struct screen_line){width_fit(inert, screen->width), role};
}

void screen_add_wrapped(struct screen *screen, enum role role, const char *label, const char *text) {
    cleanup(freep) char *inert = text_printable(text);
    int indent = width_of(label);
    const char *rest = inert;

    do {
        int size = width_prefix(rest, MAX(WIDEST_CHARACTER, screen->width - indent));
        const char *space = rest[size] ? memrchr(rest, ' ', size) : NULL;

        if (space)
            size = space + 1 - rest;
        screen_add(screen, role, "%*s%.*s", indent, rest == inert ? label : "", size, rest);
        rest += size;
    } while (*rest);
}

void screen_add_part(struct screen *screen, const struct screen *source, int first, int count) {
    for (int i = first; i < first + count; i++) {
        const struct screen_line *line =
            (size_t)i < source->count ? &source->lines[i] : &(struct screen_line){"", ROLE_PLAIN};

        screen_add(screen, line->role, "%s", line->text);
    }
}

void screen_release(struct screen *screen) {
    for (size_t i = 0; i < screen->count; i++)
        free(screen->lines[i].text);
    free(screen->lines);
}
