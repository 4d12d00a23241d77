#pragma once

/* The lists of a report. Each has a limit, counts what it leaves out, and holds only text that is short and inert. */

#include "base/json.h"
#include "base/memory.h"
#include "record/entry.h"

#define MAX_SHOWN_BYTES 600

/* Passes over the nulls that a forged record may hold. */
#define for_each_item(array, item)                                                                                     \
    for_each_element (array, item)                                                                                     \
        if (item)

/* The array or object of that name, which is made if it is not there. */
json_object *list_in(json_object *object, const char *key);
json_object *part_in(json_object *object, const char *key);

/* Appends an empty object to the report's list. */
json_object *item_add(json_object *report, const char *list);

/* Counts one more in `*used`, or if that has reached the limit, in the report's `omitted`. */
bool item_fits(json_object *report, const char *list, size_t *used, size_t limit);

/* Cut to `limit` bytes, and then printable. The caller frees it. */
char *text_shown(const char *text, size_t limit);
void item_set_text(json_object *item, const char *key, const char *text);

/* Copies those of the fields that the line has as text, a number or a flag. */
#define item_copy(item, from, ...) item_copy_keys(item, from, (const enum entry_key[]){__VA_ARGS__, ENTRY_KEY_COUNT})
void item_copy_keys(json_object *item, const struct entry *entry, const enum entry_key *keys);

void item_increase(json_object *item, const char *key, int64_t amount);

/* How many decisions or losses a line stands for. */
int64_t line_count(const struct entry *entry);
