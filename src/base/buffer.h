#pragma once

/* Bytes that grow at the end. A buffer starts zeroed; once anything is added, even nothing, a NUL follows them. */

#include <sys/types.h>

struct buffer {
    char *bytes;
    size_t size, capacity;
};

/* Makes room for `size` more bytes and a NUL, and returns where they go. The caller then adds to `buffer->size`. */
char *buffer_reserve(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_add(struct buffer *buffer, const char *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_release(struct buffer *buffer);

/* Adds what one read of up to `most` bytes brings. Returns their number, 0 at the end, or a negative errno. */
ssize_t buffer_read(struct buffer *buffer, int fd, size_t most);

/* Takes over `bytes`, which are on the heap and followed by a NUL, in place of what it had. */
void buffer_replace(struct buffer *buffer, char *bytes, size_t size);

/* Lines that arrive in pieces. It starts zeroed. */
struct line_buffer {
    struct buffer pending;
    size_t taken, searched; /* up to where lines have been handed out, and looked for */
};

void line_buffer_release(struct line_buffer *lines);

/* Drops the lines that have been taken, and returns the buffer to add the next piece to. */
struct buffer *line_buffer_refill(struct line_buffer *lines);

/* Returns the next whole line, with a NUL for its newline, or NULL. It is lent until the next refill. */
char *line_buffer_take(struct line_buffer *lines, size_t *ret_size);
