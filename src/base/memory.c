#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must(void *allocated) {
    if (!allocated) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return allocated;
}

char *vformat(const char *pattern, va_list arguments) {
    char *text;

    return must(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    char *text = vformat(pattern, arguments);
    va_end(arguments);
    return text;
}

void *array_grow(void *array_variable, size_t *count, size_t element_size) {
    char **array = array_variable;

    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    if ((*count & (*count - 1)) == 0)
        *array = must(reallocarray(*array, *count ? 2 * *count : 1, element_size));
    return memset(*array + (*count)++ * element_size, 0, element_size);
}

char *text_copy(const char *text) {
    return text ? must(strdup(text)) : NULL;
}

void texts_free(char **texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
}
