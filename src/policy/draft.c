#include "policy/draft.h"

#include "policy/policy.h"
#include "policy/spelling.h"

#define LINE_WIDTH 120
#define INDENT 2

/* A list within a list is one list, as in the schema. */
static void add_flat(json_object *list, json_object *item) {
    if (!json_object_is_type(item, json_type_array)) {
        json_object_array_add(list, item);
        return;
    }
    for_each_element (item, element)
        json_object_array_add(list, json_object_get(element));
    json_object_put(item);
}

static json_object *convert(const struct value *value) {
    if (value->type == VALUE_NULL)
        return NULL;
    if (value->type == VALUE_TEXT)
        return must(json_object_new_string(value->text));

    json_object *converted = must(value->type == VALUE_LIST ? json_object_new_array() : json_object_new_object());
    for (size_t i = 0; i < value->count; i++)
        if (value->type == VALUE_LIST)
            add_flat(converted, convert(value->items[i]));
        else if (i % 2)
            json_object_object_add(converted, value->items[i - 1]->text, convert(value->items[i]));
    return converted;
}

int draft_parse(const char *text, size_t size, json_object **ret, struct problem *problem) {
    cleanup(document_release) struct document document = {0};

    int r = document_parse(&policy_document, text, size, &document, problem);
    if (r < 0)
        return r;
    *ret = convert(document.root);
    json_object_object_del(draft_map(*ret, "spec"), "approved");
    return 0;
}

json_object *draft_map(json_object *map, const char *key) {
    if (!json_part(map, key))
        json_object_object_add(map, key, must(json_object_new_object()));
    return json_part(map, key);
}

json_object *draft_list(json_object *map, const char *key) {
    json_object *earlier = json_object_object_get(map, key);

    if (json_object_is_type(earlier, json_type_array))
        return earlier;
    json_object *list = must(json_object_new_array());
    if (earlier)
        json_object_array_add(list, json_object_get(earlier));
    json_object_object_add(map, key, list);
    return list;
}

static bool is_empty(json_object *value) {
    if (json_object_is_type(value, json_type_array))
        return json_object_array_length(value) == 0;
    if (!json_object_is_type(value, json_type_object))
        return !value;
    json_object_object_foreach (value, key, child) {
        (void)key;
        if (!is_empty(child))
            return false;
    }
    return true;
}

/* Only Kubernetes metadata has more than text in a list. JSON is YAML too. */
static char *spell_item(json_object *item) {
    return json_object_is_type(item, json_type_string) ? spell_value(json_object_get_string(item))
                                                       : text_printable(item ? json_line(item) : "null");
}

static void write_list(FILE *out, json_object *list, int indent, int column) {
    for (size_t i = 0, count = json_object_array_length(list); i < count; i++) {
        cleanup(freep) char *item = spell_item(json_object_array_get_idx(list, i));

        if (i > 0 && column + strlen(item) + strlen(" ,") > LINE_WIDTH)
            column = fprintf(out, "\n%*s", indent + INDENT - 1, "") - 1;
        column += fprintf(out, " %s%s%s", i == 0 ? "[" : "", item, i + 1 < count ? "," : "]\n");
    }
}

static void write_map(FILE *out, json_object *map, int indent) {
    json_object_object_foreach (map, key, value) {
        cleanup(freep) char *spelled = spell_value(key);

        if (is_empty(value) && !text_equal(key, "spec"))
            continue;
        int column = fprintf(out, "%*s%s:", indent, "", spelled);
        if (json_object_is_type(value, json_type_object)) {
            fputc('\n', out);
            write_map(out, value, indent + INDENT);
        } else if (json_object_is_type(value, json_type_array)) {
            write_list(out, value, indent, column);
        } else {
            cleanup(freep) char *item = spell_item(value);
            fprintf(out, " %s\n", item);
        }
    }
}

char *draft_write(json_object *draft) {
    char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));

    write_map(out, draft, 0);
    fclose(out);
    return must(text);
}
