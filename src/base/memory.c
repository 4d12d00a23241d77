#include "base/memory.h"

#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"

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

void text_replace(char **place, const char *text) {
    free(take_value(*place, text_copy(text)));
}

int compare_numbers(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}
