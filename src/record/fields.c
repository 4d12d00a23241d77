#include "record/fields.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

#define REPLACEMENT_CHARACTER 0xfffd

void fields_reset(struct fields *fields) {
    fields->size = 0;
}

void fields_release(struct fields *fields) {
    free(fields->text);
    *fields = (struct fields){0};
}

void fields_grow(struct fields *fields, size_t size) {
    fields->capacity = 2 * (fields->size + size);
    fields->text = must(realloc(fields->text, fields->capacity));
}

typedef signed char block __attribute__((vector_size(16)));

/* Nonzero for each byte that JSON or a terminal might not take as it is. Those past ASCII are negative. */
#define NEEDS_CARE(bytes) (((bytes) < ' ') | ((bytes) == 0x7f) | ((bytes) == '"') | ((bytes) == '\\'))

/* Reads whole blocks, so the last must be filled up with plain bytes. */
static bool is_plain(const char *text, size_t size) {
    block found = {0}, bytes;
    uint64_t halves[2];

    for (size_t at = 0; at < size; at += sizeof(bytes)) {
        memcpy(&bytes, text + at, sizeof(bytes));
        found |= NEEDS_CARE(bytes);
    }
    memcpy(halves, &found, sizeof(halves));
    return !(halves[0] | halves[1]);
}

/* Controls, and the stretch of Unicode that holds line separators and direction overrides. */
static bool is_invisible(uint32_t character) {
    return character < ' ' || (character >= 0x7f && character <= 0x9f) || (character >= 0x2028 && character <= 0x206f);
}

/* Writes the character or stray byte that begins `text`, and returns how many bytes that was. */
static size_t put_character(struct fields *fields, const char *text, size_t size) {
    char escape[sizeof("\\ufffdff")];
    uint32_t character;
    size_t length = utf8_decode(text, size, &character);

    if (length == 0 || character == REPLACEMENT_CHARACTER) {
        fields_append(fields, escape, sprintf(escape, "\\ufffd%02x", (uint8_t)*text));
        return 1;
    }
    if (character == '"' || character == '\\')
        fields_put(fields, character == '"' ? "\\\"" : "\\\\");
    else if (is_invisible(character))
        fields_append(fields, escape, sprintf(escape, "\\u%04x", (uint16_t)character));
    else
        fields_append(fields, text, length);
    return length;
}

static __attribute__((noinline)) void put_escaped(struct fields *fields, const char *text, size_t size) {
    fields_put(fields, "\"");
    for (const char *end = text + size; text < end;) {
        size_t plain = 0;

        while (!NEEDS_CARE((signed char)text[plain]))
            plain++;
        fields_append(fields, text, plain);
        text += plain;
        if (text < end)
            text += put_character(fields, text, end - text);
    }
    fields_put(fields, "\"");
}

void fields_text_value(struct fields *fields, const char *value) {
    if (!value) {
        fields_put(fields, "null");
        return;
    }
    size_t size = strlen(value);
    char *out = fields_room(fields, 1 + size + sizeof(block));

    /* Nearly every text is plain, so it is copied first, to where there is room to check it by blocks. */
    *out++ = '"';
    memset(mempcpy(out, value, size), ' ', sizeof(block));
    if (is_plain(out, size)) {
        out[size] = '"';
        fields->size += size + 2;
    } else {
        put_escaped(fields, value, size);
    }
}

void fields_number_value(struct fields *fields, uint64_t value) {
    char *out = fields_room(fields, MAX_DIGITS);

    fields->size += text_put_number(out, value) - out;
}

void fields_texts(struct fields *fields, const char *key, const char *const *values, size_t count) {
    fields_key(fields, key);
    fields_put(fields, "[");
    for (size_t i = 0; i < count; i++) {
        fields_put(fields, i ? "," : "");
        fields_text_value(fields, values[i]);
    }
    fields_put(fields, "]");
}

void fields_enclose(struct fields *fields) {
    fields_append(fields, "}", 1);
    fields->text[0] = '{';
}
