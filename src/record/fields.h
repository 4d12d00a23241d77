#pragma once

/*
 * The fields of one record line, as `,"key":value` pairs. Every decision passes through here, so they are written
 * directly, and inline where that makes a key a constant.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Starts zeroed. `text` has no final NUL. */
struct fields {
    char *text;
    size_t size, capacity;
};

/* Empties the buffer and keeps its memory. */
void fields_reset(struct fields *fields);
void fields_release(struct fields *fields);

void fields_grow(struct fields *fields, size_t size);

/* Where that many more bytes can be written. The caller then adds to `size`. */
static inline char *fields_room(struct fields *fields, size_t size) {
    if (__builtin_expect(size > fields->capacity - fields->size, false))
        fields_grow(fields, size);
    return fields->text + fields->size;
}

/* Adds bytes that are JSON already. */
static inline void fields_append(struct fields *fields, const char *json, size_t size) {
    if (size == 0)
        return;
    memcpy(fields_room(fields, size), json, size);
    fields->size += size;
}

static inline void fields_put(struct fields *fields, const char *json) {
    fields_append(fields, json, strlen(json));
}

/* Keys are the program's own and are not escaped. */
static inline __attribute__((always_inline)) void fields_key(struct fields *fields, const char *key) {
    size_t length = strlen(key);
    char *out = fields_room(fields, length + 4);

    fields->size += length + 4;
    mempcpy(mempcpy(mempcpy(out, ",\"", 2), key, length), "\":", 2);
}

/*
 * Values may hold any bytes, and NULL gives null. A byte that is not UTF-8 becomes U+FFFD and two hex digits. So does
 * each byte of a real U+FFFD, so that no two values read the same.
 */
void fields_text_value(struct fields *fields, const char *value);
void fields_number_value(struct fields *fields, uint64_t value);

static inline __attribute__((always_inline)) void fields_text(struct fields *fields, const char *key,
                                                              const char *value) {
    fields_key(fields, key);
    fields_text_value(fields, value);
}

static inline __attribute__((always_inline)) void fields_number(struct fields *fields, const char *key,
                                                                uint64_t value) {
    fields_key(fields, key);
    fields_number_value(fields, value);
}

void fields_texts(struct fields *fields, const char *key, const char *const *values, size_t count);

/* Turns the pairs, of which there is at least one, into a whole JSON object. */
void fields_enclose(struct fields *fields);
