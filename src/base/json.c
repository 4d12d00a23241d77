#include "base/json.h"

#include <limits.h>

#include "base/memory.h"

DEFINE_CLEANUP(json_tokener *, json_tokener_free)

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

void json_set_text(json_object *object, const char *key, const char *value) {
    json_object_object_add(object, key, value ? must(json_object_new_string(value)) : NULL);
}

void json_set_number(json_object *object, const char *key, int64_t value) {
    json_object_object_add(object, key, must(json_object_new_int64(value)));
}

void json_set_flag(json_object *object, const char *key, bool value) {
    json_object_object_add(object, key, must(json_object_new_boolean(value)));
}

json_object *json_add_object(json_object *parent, const char *key) {
    json_object *child = must(json_object_new_object());

    json_object_object_add(parent, key, child);
    return child;
}
