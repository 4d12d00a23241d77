#pragma once

/* Lines of text, each with a role, ready to be drawn. */

#include <stddef.h>

enum role {
    ROLE_PLAIN,
    ROLE_TITLE,
    ROLE_FOCUS,
    ROLE_HEADING,
    ROLE_QUIET,
    ROLE_GOOD,
    ROLE_NOTICE,
    ROLE_ALARM,
    ROLE_BANNER,
    ROLE_CURSOR,
    ROLE_COUNT,
};

struct screen {
    int width;
    struct screen_line {
        char *text; /* printable, and exactly as wide as the screen */
        enum role role;
    } * lines;
    size_t count;
};

/* Adds a line, cut if it is too long. Every text passes through here, and is made inert. */
void screen_add(struct screen *screen, enum role role, const char *pattern, ...) __attribute__((format(printf, 3, 4)));

/* Adds as many lines as `text` needs. The first begins with `label`, and the others are indented as far. */
void screen_add_wrapped(struct screen *screen, enum role role, const char *label, const char *text);

/* Adds exactly `count` lines: those of `source` from `first` on, then blank ones. */
void screen_add_part(struct screen *screen, const struct screen *source, int first, int count);

void screen_release(struct screen *screen);
