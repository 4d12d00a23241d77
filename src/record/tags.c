#include "record/tags.h"

#include "base/memory.h"
#include "record/fields.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define TRACE_ID_DIGITS 32

char *tag_key_problem(const char *key) {
    size_t length = strspn(key, ALPHANUMERIC "._-");

    if (key[length] || length > MAX_TAG_KEY_BYTES || !strspn(key, ALPHANUMERIC))
        return format("'%.80s' cannot be a tag's key: use 1 to %d letters, digits, '.', '_' or '-', beginning with a "
                      "letter or digit",
                      key, MAX_TAG_KEY_BYTES);
    return NULL;
}

static size_t size_of(json_object *tags) {
    size_t size = 0;

    json_object_object_foreach (tags, key, value)
        size += strlen(key) + json_object_get_string_len(value);
    return size;
}

char *tags_add(json_object *tags, const char *key, const char *value) {
    cleanup(freep) char *printable = text_printable(value);
    char *problem = tag_key_problem(key);

    if (problem)
        return problem;
    if (json_object_object_get_ex(tags, key, NULL))
        return format("the tag '%s' is given twice", key);
    if (!*value)
        return format("the tag '%s' has no value", key);
    /* The record would spell such a value otherwise, and a search for it would fail. */
    if (!text_equal(printable, value) || strstr(value, "\xef\xbf\xbd"))
        return format("the tag '%s' must be one line of UTF-8, not '%.80s'", key, printable);
    if (json_object_object_length(tags) == MAX_TAGS || size_of(tags) + strlen(key) + strlen(value) > MAX_TAGS_BYTES)
        return format("the tag '%s' is too much: an agent may have %d tags, of %d bytes in all", key, MAX_TAGS,
                      MAX_TAGS_BYTES);
    json_set_text(tags, key, value);
    return NULL;
}

/* VERSION-TRACEID-PARENTID-FLAGS. A later version may go on after a dash. */
static bool is_traceparent(const char *text) {
    static const struct {
        size_t digits;
        bool may_be_zero;
    } parts[] = {{2, true}, {TRACE_ID_DIGITS, false}, {16, false}, {2, true}};
    const char *at = text;

    for (size_t i = 0; i < COUNT_OF(parts); at += parts[i++].digits)
        if ((i > 0 && *at++ != '-') || strspn(at, "0123456789abcdef") != parts[i].digits ||
            (!parts[i].may_be_zero && strspn(at, "0") == parts[i].digits))
            return false;
    return !text_after(text, "ff") && (*at == '\0' || (*at == '-' && !text_after(text, "00")));
}

char *tags_add_traceparent(json_object *tags, const char *traceparent) {
    if (!traceparent || !*traceparent || json_text(tags, TRACE_TAG))
        return NULL;
    if (!is_traceparent(traceparent))
        return format("TRACEPARENT '%.80s' is not like 00-TRACEID-PARENTID-01, with 32 and 16 lower-case hex digits",
                      traceparent);
    cleanup(freep) char *id = format("%.*s", TRACE_ID_DIGITS, traceparent + strlen("00-"));
    return tags_add(tags, TRACE_TAG, id);
}

char *tags_spell(json_object *tags, char **ret) {
    scoped_json *checked = must(json_object_new_object());
    cleanup(fields_release) struct fields fields = {0};

    *ret = NULL;
    if (!json_object_is_type(tags, json_type_object) || json_object_object_length(tags) == 0)
        return NULL;
    json_object_object_foreach (tags, key, value) {
        char *problem = tags_add(checked, key, json_object_get_string(value) ?: "");

        if (problem)
            return problem;
        fields_text(&fields, key, json_text(checked, key));
    }
    fields_enclose(&fields);
    *ret = must(strndup(fields.text, fields.size));
    return NULL;
}

bool tags_include(json_object *tags, json_object *wanted) {
    if (!wanted)
        return true;
    json_object_object_foreach (wanted, key, value) {
        const char *found = json_text(tags, key);

        if (!found || (value && !text_equal(found, json_object_get_string(value))))
            return false;
    }
    return true;
}
