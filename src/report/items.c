#include "report/items.h"

#include <sys/param.h>

json_object *list_in(json_object *object, const char *key) {
    return json_list(object, key) ?: json_add_array(object, key);
}

json_object *part_in(json_object *object, const char *key) {
    return json_part(object, key) ?: json_add_object(object, key);
}

json_object *item_add(json_object *report, const char *list) {
    return json_append_object(list_in(report, list));
}

bool item_fits(json_object *report, const char *list, size_t *used, size_t limit) {
    if (*used < limit) {
        ++*used;
        return true;
    }
    item_increase(part_in(report, "omitted"), list, 1);
    return false;
}

char *text_shown(const char *text, size_t limit) {
    size_t size = strnlen(text, limit);

    while (size > 0 && (text[size] & 0xc0) == 0x80)
        size--;
    cleanup(freep) char *cut = format("%.*s%s", (int)size, text, text[size] ? "…" : "");
    return text_printable(cut);
}

void item_set_text(json_object *item, const char *key, const char *text) {
    cleanup(freep) char *shown = text ? text_shown(text, MAX_SHOWN_BYTES) : NULL;

    json_set_text(item, key, shown);
}

void item_copy_keys(json_object *item, const struct entry *entry, const enum entry_key *keys) {
    for (; *keys != ENTRY_KEY_COUNT; keys++) {
        json_object *value = entry_value(entry, *keys);

        if (json_object_is_type(value, json_type_string))
            item_set_text(item, entry_key_name(*keys), json_object_get_string(value));
        else if (json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_boolean))
            json_object_object_add(item, entry_key_name(*keys), json_object_get(value));
    }
}

void item_increase(json_object *item, const char *key, int64_t amount) {
    json_set_number(item, key, json_number(item, key) + amount);
}

/* Bounded, so that no sum over a forged record overflows. */
int64_t line_count(const struct entry *entry) {
    return MIN(MAX(entry->count, 1), INT32_MAX);
}
