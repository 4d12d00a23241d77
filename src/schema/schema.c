#include "schema/schema.h"

#include <ctype.h>
#include <limits.h>
#include <sys/param.h>

#include "base/text.h"
#include "schema/scalar.h"
#include "schema/settings.h"

#define MAX_COMPARED_BYTES 64

/* Levenshtein's, ignoring letter case. */
static unsigned edit_distance(const char *typed, const char *known) {
    size_t length = strnlen(typed, MAX_COMPARED_BYTES);
    unsigned row[MAX_COMPARED_BYTES + 1];

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        unsigned diagonal = row[0]++;

        for (size_t i = 1; i <= length; i++) {
            unsigned replaced = diagonal + (tolower((unsigned char)typed[i - 1]) != tolower((unsigned char)*known));

            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static const char *nearest_key(const struct field *map, const char *typed) {
    const char *nearest = "";
    unsigned least = UINT_MAX;

    for (const struct field *field = map->fields; field->key; field++) {
        unsigned distance = edit_distance(typed, field->key);

        if (distance < least) {
            least = distance;
            nearest = field->key;
        }
    }
    return nearest;
}

static const struct field *find_field(const struct field *map, const char *key) {
    for (const struct field *field = map->fields; field->key; field++)
        if (text_equal(field->key, key))
            return field;
    return NULL;
}

/* A map at or below `map` that takes `key`. */
static const struct field *find_home(const struct field *map, const char *key) {
    const struct field *home = find_field(map, key) ? map : NULL;

    for (const struct field *field = map->fields; field->key && !home; field++)
        if (field->fields)
            home = find_home(field, key);
    return home;
}

static int refuse_key(struct reading *reading, const struct field *map, const struct value *key,
                      const struct value *value) {
    const struct field *home = find_home(reading->root, key->text);

    if (home)
        return problem_at(reading->problem, key->at, "the key '%s' does not belong in %s; it is a key of %s", key->text,
                          map->key, home->key);
    return problem_at(reading->problem, key->at, "unknown key " QUOTED " in %s; the nearest known key is '%s'",
                      document_quote_key(reading->kind, key, value), map->key, nearest_key(map, key->text));
}

static int refuse_shape(struct reading *reading, const struct field *field, const struct value *value) {
    const char *wanted = field->fields                ? "keys with values"
                         : field->shape == FIELD_LIST ? "a list of plain values"
                                                      : "one value";

    if (reading->kind->holds_secrets && (value->type == VALUE_TEXT || value->type == VALUE_MAP))
        return problem_at(reading->problem, value->at, "%s takes %s, not %s", field->key, wanted,
                          value->type == VALUE_TEXT ? "one value" : "keys; put a value with a colon or { in quotes");
    if (value->type == VALUE_TEXT)
        return problem_at(reading->problem, value->at, "%s takes %s, not " QUOTED, field->key, wanted, value->text);
    if (value->type == VALUE_MAP && value->count > 0)
        return problem_at(reading->problem, value->at, "%s takes %s, but a colon makes " QUOTED " a key", field->key,
                          wanted, value->items[0]->text);
    return problem_at(reading->problem, value->at, "%s takes %s, not %s", field->key, wanted,
                      value->type == VALUE_LIST ? "a list" : "an empty value");
}

static int read_text(struct reading *reading, const struct field *field, const struct value *value) {
    field_reader *read = field->read ?: scalar_read;

    return value->type == VALUE_TEXT ? read(reading, field, value) : refuse_shape(reading, field, value);
}

/* Lists within the list are read too, since that is how an alias adds a shared list to other entries. */
static int read_list(struct reading *reading, const struct field *field, const struct value *value) {
    int r = value->type == VALUE_LIST ? 0 : read_text(reading, field, value);

    for (size_t i = 0; r >= 0 && i < value->count; i++)
        r = read_list(reading, field, value->items[i]);
    return r;
}

static int read_whole_list(struct reading *reading, const struct field *field, const struct value *value) {
    int r = value->type == VALUE_NULL ? 0 : read_list(reading, field, value);

    return r >= 0 && field->finish ? field->finish(reading, field, value) : r;
}

static int read_map(struct reading reading, const struct field *map, const struct value *value);

static int read_map_list(struct reading *reading, const struct field *field, const struct value *value) {
    int r = value->type == VALUE_LIST ? 0 : read_map(*reading, field, value);

    for (size_t i = 0; r >= 0 && value->type == VALUE_LIST && i < value->count; i++)
        r = read_map(*reading, field, value->items[i]);
    return r;
}

static int read_named_maps(struct reading *reading, const struct field *field, const struct value *value) {
    int r = value->type == VALUE_MAP ? 0 : refuse_shape(reading, field, value);

    for (size_t i = 0; r >= 0 && i < value->count; i += 2) {
        struct field entry = {.key = value->items[i]->text, .fields = field->fields, .finish = field->finish};
        struct reading inner = *reading;

        r = field->read(&inner, field, value->items[i]);
        if (r >= 0)
            r = read_map(inner, &entry, value->items[i + 1]);
    }
    return r;
}

static int read_pair(struct reading *reading, const struct field *map, const struct value *key,
                     const struct value *value) {
    const struct field *field = find_field(map, key->text);

    if (!field)
        return refuse_key(reading, map, key, value);
    switch (field->shape) {
    case FIELD_VALUE:
        return read_text(reading, field, value);
    case FIELD_LIST:
        return read_whole_list(reading, field, value);
    case FIELD_MAP:
    case FIELD_TIER:
        return read_map(*reading, field, value);
    case FIELD_SHORT_MAP:
        return value->type == VALUE_TEXT ? read_text(reading, field->fields, value) : read_map(*reading, field, value);
    case FIELD_MAP_LIST:
        return value->type == VALUE_NULL ? 0 : read_map_list(reading, field, value);
    case FIELD_NAMED_MAPS:
        return value->type == VALUE_NULL ? 0 : read_named_maps(reading, field, value);
    case FIELD_IGNORED:
        break;
    }
    return 0;
}

static bool has_key(const struct value *map, const char *key) {
    for (size_t i = 0; i < map->count; i += 2)
        if (text_equal(map->items[i]->text, key))
            return true;
    return false;
}

static int read_map(struct reading reading, const struct field *map, const struct value *value) {
    if (value->type != VALUE_MAP && value->type != VALUE_NULL)
        return refuse_shape(&reading, map, value);
    if (map->shape == FIELD_TIER)
        reading.tier = map->variant;

    int r = map->read ? map->read(&reading, map, value) : 0;
    for (size_t i = 0; r >= 0 && i < value->count; i += 2)
        r = read_pair(&reading, map, value->items[i], value->items[i + 1]);
    for (const struct field *field = map->fields; r >= 0 && field->key; field++)
        if (field->if_missing && !has_key(value, field->key))
            r = problem_at(reading.problem, value->at, "%s", field->if_missing);
    return r >= 0 && map->finish ? map->finish(&reading, map, value) : r;
}

int schema_read(const struct field *root, const struct value *value, struct reading reading) {
    reading.root = root;
    return read_map(reading, root, value);
}

int schema_enter(struct reading *reading, const struct field *map, void *entry) {
    reading->object = entry;
    settings_default(map->fields, entry);
    return 0;
}
