#include "gateway/buffer.h"

#include <string.h>
#include <sys/param.h>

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
