#include "base/buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"

char *buffer_reserve(struct buffer *buffer, size_t size) {
    if (!buffer->bytes || buffer->size + size >= buffer->capacity) {
        buffer->capacity = MAX(buffer->size + size + 1, buffer->capacity + buffer->capacity / 2);
        buffer->bytes = must(realloc(buffer->bytes, buffer->capacity));
    }
    return buffer->bytes + buffer->size;
}

void buffer_add(struct buffer *buffer, const char *bytes, size_t size) {
    char *end = buffer_reserve(buffer, size);

    if (size)
        memcpy(end, bytes, size);
    end[size] = '\0';
    buffer->size += size;
}

void buffer_add_text(struct buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *pattern, ...) {
    va_list arguments;

    va_start(arguments, pattern);
    cleanup(freep) char *text = vformat(pattern, arguments);
    va_end(arguments);
    buffer_add_text(buffer, text);
}

void buffer_drop_front(struct buffer *buffer, size_t size) {
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size);
    buffer->bytes[buffer->size] = '\0';
}

void buffer_release(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void buffer_replace(struct buffer *buffer, char *bytes, size_t size) {
    free(buffer->bytes);
    *buffer = (struct buffer){bytes, size, size + 1};
}

ssize_t buffer_read(struct buffer *buffer, int fd, size_t most) {
    ssize_t size = read(fd, buffer_reserve(buffer, most), most);

    buffer->size += MAX(size, 0);
    buffer->bytes[buffer->size] = '\0';
    return size < 0 ? -errno : size;
}

void line_buffer_release(struct line_buffer *lines) {
    free(lines->pending.bytes);
    *lines = (struct line_buffer){0};
}

struct buffer *line_buffer_refill(struct line_buffer *lines) {
    lines->searched -= lines->taken;
    buffer_drop_front(&lines->pending, take_value(lines->taken, 0));
    return &lines->pending;
}

char *line_buffer_take(struct line_buffer *lines, size_t *ret_size) {
    char *bytes = lines->pending.bytes;
    size_t start = lines->taken, unsearched = lines->pending.size - lines->searched;
    char *end = unsearched ? memchr(bytes + lines->searched, '\n', unsearched) : NULL;

    if (!end) {
        lines->searched = lines->pending.size;
        return NULL;
    }
    *end = '\0';
    *ret_size = end - bytes - start;
    lines->taken = lines->searched = end + 1 - bytes;
    return bytes + start;
}
