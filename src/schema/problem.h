#pragma once

/* Why something failed, for a person, and where in a document if it is about one. */

#include <errno.h>

struct position {
    unsigned line, column; /* from 1 */
};

#define NOWHERE ((struct position){0})

struct problem {
    unsigned line, column; /* line 0 when there is no position */
    char text[512];        /* valid UTF-8, and safe on a terminal */
};

/* Quotes a value in a pattern, cut short so that the advice after it still fits. */
#define QUOTED "'%.160s'"

/* The problem's own text may be among the arguments. */
void problem_write(struct problem *problem, struct position at, const char *pattern, ...)
    __attribute__((format(printf, 3, 4)));

/* Writes the problem, and returns -EINVAL, so that a function can do both in its return statement. */
#define problem_at(...) (problem_write(__VA_ARGS__), -EINVAL)

/* Returns "file:line:column: text", or "file: text". The caller frees it. */
char *problem_format(const char *file, const struct problem *problem);
