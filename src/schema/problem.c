#include "schema/problem.h"

#include <stdarg.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

void problem_write(struct problem *problem, struct position at, const char *pattern, ...) {
    char raw[sizeof(problem->text)];
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(raw, sizeof(raw), pattern, arguments);
    va_end(arguments);

    cleanup(freep) char *inert = text_printable(raw);
    size_t length = strnlen(inert, sizeof(problem->text) - 1);
    while ((inert[length] & 0xc0) == 0x80) /* never cut inside a character */
        length--;
    *problem = (struct problem){.line = at.line, .column = at.column};
    memcpy(problem->text, inert, length);
}

char *problem_format(const char *file, const struct problem *problem) {
    if (problem->line == 0)
        return format("%s: %s", file, problem->text);
    return format("%s:%u:%u: %s", file, problem->line, problem->column, problem->text);
}
