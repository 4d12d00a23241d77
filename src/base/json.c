#include "base/json.h"

#include <limits.h>

#include "base/clock.h"
#include "base/memory.h"

json_object *json_parse_object(const char *text, size_t size) {
    cleanup(json_tokener_freep) json_tokener *tokener = must(json_tokener_new());

    if (size > INT_MAX)
        return NULL;
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    scoped_json *object = json_tokener_parse_ex(tokener, text, size);
    if (!json_object_is_type(object, json_type_object) || json_tokener_get_parse_end(tokener) != size)
        return NULL;
    return take_ptr(object);
}

const char *json_line(json_object *object) {
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *json_field(json_object *object, const char *key, json_type type) {
    json_object *field = json_object_object_get(object, key);

    return json_object_is_type(field, type) ? field : NULL;
}

const char *json_text(json_object *object, const char *key) {
    return json_object_get_string(json_field(object, key, json_type_string));
}

int64_t json_number(json_object *object, const char *key) {
    return json_object_get_int64(json_field(object, key, json_type_int));
}

bool json_flag(json_object *object, const char *key) {
    return json_object_get_boolean(json_field(object, key, json_type_boolean));
}

size_t json_count(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

bool json_walk_next(struct json_walk *walk, json_object **ret) {
    if (walk->next >= json_count(walk->array))
        return false;
    *ret = json_object_array_get_idx(walk->array, walk->next++);
    return true;
}

json_object *json_find(json_object *array, const char *key, const char *text) {
    for_each_element (array, element)
        if (field_is(element, key, text))
            return element;
    return NULL;
}

void json_set_text(json_object *object, const char *key, const char *value) {
    json_object_object_add(object, key, value ? must(json_object_new_string(value)) : NULL);
}

void json_set_number(json_object *object, const char *key, int64_t value) {
    json_object_object_add(object, key, must(json_object_new_int64(value)));
}

void json_set_flag(json_object *object, const char *key, bool value) {
    json_object_object_add(object, key, must(json_object_new_boolean(value)));
}

void json_set_time(json_object *object, const char *key, uint64_t wall) {
    char text[TIME_TEXT_SIZE];

    time_format(wall, text);
    json_set_text(object, key, text);
}

json_object *json_add_object(json_object *parent, const char *key) {
    json_object *child = must(json_object_new_object());

    json_object_object_add(parent, key, child);
    return child;
}

json_object *json_add_array(json_object *parent, const char *key) {
    json_object *child = must(json_object_new_array());

    json_object_object_add(parent, key, child);
    return child;
}

json_object *json_append_object(json_object *array) {
    json_object *element = must(json_object_new_object());

    json_object_array_add(array, element);
    return element;
}

void json_append_text(json_object *array, const char *text) {
    if (text)
        json_object_array_add(array, must(json_object_new_string(text)));
}

json_object *json_new_texts(char *const *texts, size_t count) {
    json_object *array = must(json_object_new_array());

    for (size_t i = 0; i < count; i++)
        json_append_text(array, texts[i]);
    return array;
}
