#pragma once

/* Short forms of the json-c calls that objects with named fields need. */

#include <json-c/json.h>

#include "base/cleanup.h"
#include "base/text.h"

DEFINE_CLEANUP(json_object *, json_object_put)
DEFINE_CLEANUP(json_tokener *, json_tokener_free)
#define scoped_json cleanup(json_object_putp) json_object

/* Parses one whole JSON object. Returns a new object, or NULL for anything else. */
json_object *json_parse_object(const char *text, size_t size);

/* Returns one line, which the object owns. */
const char *json_line(json_object *object);

/* Each returns NULL, 0 or false for a field that is absent or of another type. What it returns stays the object's. */
const char *json_text(json_object *object, const char *key);
int64_t json_number(json_object *object, const char *key);
bool json_flag(json_object *object, const char *key);
json_object *json_field(json_object *object, const char *key, json_type type);
#define json_part(object, key) json_field(object, key, json_type_object)
#define json_list(object, key) json_field(object, key, json_type_array)

/* Returns the length of an array, and 0 for anything else. */
size_t json_count(json_object *array);

/* Declares `element`, which is NULL for JSON's null. What is no array has no elements. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `element` is declared */
#define for_each_element(array, element)                                                                               \
    for (struct json_walk walk_##element = {array, 0}; walk_##element.next == 0; walk_##element.next++)                \
        for (json_object * element; json_walk_next(&walk_##element, &element);)
/* NOLINTEND(bugprone-macro-parentheses) */
/* Within that loop, the index of the element. */
#define index_of(element) (walk_##element.next - 1)

struct json_walk {
    json_object *array;
    size_t next;
};
bool json_walk_next(struct json_walk *walk, json_object **ret);

/* Returns the first element whose field holds this text, or NULL. It stays the array's. */
json_object *json_find(json_object *array, const char *key, const char *text);

/* Whether the field holds this text. Never if `text` is NULL. */
static inline bool field_is(json_object *object, const char *key, const char *text) {
    const char *value = json_text(object, key);

    return value && text && text_equal(value, text);
}

/* A null `value` is written as JSON's null. */
void json_set_text(json_object *object, const char *key, const char *value);
void json_set_number(json_object *object, const char *key, int64_t value);
void json_set_flag(json_object *object, const char *key, bool value);
void json_set_time(json_object *object, const char *key, uint64_t wall);

/* Each returns the new, empty child, which `parent` owns. */
json_object *json_add_object(json_object *parent, const char *key);
json_object *json_add_array(json_object *parent, const char *key);

/* Returns the new, empty element, which `array` owns. */
json_object *json_append_object(json_object *array);

/* Appends nothing if `text` is NULL. */
void json_append_text(json_object *array, const char *text);

/* Returns a new array of copies. */
json_object *json_new_texts(char *const *texts, size_t count);
