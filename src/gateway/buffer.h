#pragma once

/* Bytes that grow at the end. It starts zeroed; once anything is added, even nothing, a NUL follows them. */

#include <stddef.h>

struct buffer {
    char *bytes;
    size_t size, capacity;
};

/* Makes room for `size` more bytes, and gives where they go. */
char *buffer_reserve(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_add(struct buffer *buffer, const char *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_release(struct buffer *buffer);

/* Takes `bytes`, which are on the heap and followed by a NUL, in place of what it had. */
void buffer_replace(struct buffer *buffer, char *bytes, size_t size);
