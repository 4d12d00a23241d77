#pragma once

/* Allocations that end the process when they fail. Every input is bounded, so only a broken machine gets there. */

#include <stdarg.h>
#include <stdlib.h>

void *must(void *allocated) __attribute__((returns_nonnull));
/* Each returns a text for the caller to free. */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *vformat(const char *pattern, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));

#define allocate(type) ((type *)must(calloc(1, sizeof(type))))

/* Makes room for one more element in a heap array, and returns a pointer to it, zeroed. */
#define array_append(array, count) ((__typeof__(array))array_grow(&(array), &(count), sizeof(*(array))))
void *array_grow(void *array_variable, size_t *count, size_t element_size) __attribute__((returns_nonnull));

/* Returns a copy that the caller frees, or NULL for NULL. */
char *text_copy(const char *text);

/* Frees each text, and the array. */
void texts_free(char **texts, size_t count);

/* Frees the text that is there, and puts a copy in its place. `text` may be NULL. */
void text_replace(char **place, const char *text);

/* Orders two uint64_t, for qsort and bsearch. */
int compare_numbers(const void *a, const void *b);
