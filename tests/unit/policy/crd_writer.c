/* Bounds and defaults are left to the daemon: it words the refusal, and a default would change what was approved. */

#include "policy/crd_writer.h"

#include "base/json.h"

/* The API would drop a misspelt key in silence, where the daemon refuses it. */
#define KEEPS_UNKNOWN "x-kubernetes-preserve-unknown-fields: true"

static void write_type(FILE *out, const struct field *field) {
    if (field->shape == FIELD_SHORT_MAP || field->type == TYPE_THOUSANDTHS)
        fputs(KEEPS_UNKNOWN, out);
    else if (field->type == TYPE_COUNT || field->type == TYPE_SIZE)
        fputs("x-kubernetes-int-or-string: true", out);
    else
        fputs("type: string", out);
    for (const struct choice *choice = field->choices; choice && choice->word; choice++)
        fprintf(out, "%s%s%s", choice == field->choices ? ", enum: [" : ", ", choice->word, choice[1].word ? "" : "]");
}

static void write_map(FILE *out, const struct field *map, int indent) {
    bool has_required = false;

    if (map->shape == FIELD_MAP_LIST) {
        fprintf(out, "%*stype: array\n%*sitems:\n", indent, "", indent, "");
        indent += 2;
    }
    fprintf(out, "%*stype: object\n%*s" KEEPS_UNKNOWN "\n", indent, "", indent, "");
    for (const struct field *field = map->fields; field->key; field++) {
        if (field->if_missing && !take_value(has_required, true))
            fprintf(out, "%*srequired:\n", indent, "");
        if (field->if_missing)
            fprintf(out, "%*s- %s\n", indent + 2, "", field->key);
    }
    fprintf(out, "%*sproperties:\n", indent, "");
    crd_write_properties(out, map->fields, indent + 2);
}

void crd_write_properties(FILE *out, const struct field *fields, int indent) {
    bool has_tier = false;

    for (const struct field *field = fields; field->key; field++) {
        scoped_json *about = json_object_new_string(field->about ?: ""); /* YAML reads JSON's quoting */

        if (field->shape == FIELD_IGNORED)
            continue;
        fprintf(out, "%*s%s:", indent, "", field->key);
        if (field->shape == FIELD_TIER && take_value(has_tier, true)) {
            fputs(" *tier\n", out);
        } else if (field->fields && field->shape != FIELD_SHORT_MAP) {
            fputs(field->shape == FIELD_TIER ? " &tier\n" : "\n", out);
            if (field->about)
                fprintf(out, "%*sdescription: %s\n", indent + 2, "", json_line(about));
            write_map(out, field, indent + 2);
        } else {
            fputs(field->shape == FIELD_LIST ? " {type: array, items: {" : " {", out);
            write_type(out, field);
            fprintf(out, "%s%s%s}\n", field->shape == FIELD_LIST ? "}" : "", field->about ? ", description: " : "",
                    field->about ? json_line(about) : "");
        }
    }
}
