#pragma once

/* Short forms of the json-c calls that objects with named fields need. */

#include <json-c/json.h>
#include <stdbool.h>

#include "base/cleanup.h"
#include "base/text.h"

DEFINE_CLEANUP(json_object *, json_object_put)
#define scoped_json cleanup(json_object_putp) json_object

/* Parses one whole JSON object. NULL for anything else. */
json_object *json_parse_object(const char *text, size_t size);

/* One line, owned by the object. */
const char *json_line(json_object *object);

/* A field that is absent, or of another type, gives NULL, 0 or false. */
const char *json_text(json_object *object, const char *key);
int64_t json_number(json_object *object, const char *key);
bool json_flag(json_object *object, const char *key);
json_object *json_field(json_object *object, const char *key, json_type type);

/* Whether the field holds this text. Never if `text` is NULL. */
static inline bool field_is(json_object *object, const char *key, const char *text) {
    const char *value = json_text(object, key);

    return value && text && text_equal(value, text);
}

/* A null `value` is written as JSON's null. */
void json_set_text(json_object *object, const char *key, const char *value);
void json_set_number(json_object *object, const char *key, int64_t value);
void json_set_flag(json_object *object, const char *key, bool value);

/* Gives the new, empty object, which `parent` owns. */
json_object *json_add_object(json_object *parent, const char *key);
