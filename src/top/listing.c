#include "top/listing.h"

#include <sys/param.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "top/width.h"

#define COLUMN_GAP 2
#define LEAST_WIDTH 8  /* holds every tier's name */
#define AMPLE_WIDTH 24 /* cutting a column down to this is better than losing another */

char *tier_text(json_object *item) {
    return json_number(item, "learningSeconds") ? text_copy("LEARNING") : field_text(item, "tier");
}

char *state_text(json_object *item) {
    cleanup(freep) char *state = field_text(item, "state");
    bool is_ungated = json_field(item, "gated", json_type_boolean) && !json_flag(item, "gated");

    return format("%s%s", state, is_ungated ? ", ungated" : "");
}

const struct listing status_listing = {
    .when_empty = "No agents.",
    .columns =
        {
            {"WORKSPACE", .key = "workspace"},
            {"NAME", .key = "name"},
            {"TIER", .compute = tier_text},
            {"GRANTED", .key = "granted"},
            {"HOLD", .key = "held"},
            {"STATE", .compute = state_text},
            {"POLICY", .key = "policy"},
            {"ALLOWED", .key = "allowed", .is_number = true},
            {"REFUSED", .key = "refused", .is_number = true},
            {"UNRECORDED", .key = "unrecorded", .is_number = true},
        },
};

static void print_reasons(FILE *out, json_object *alerts) {
    for_each_element (alerts, alert) {
        cleanup(freep) char *id = field_text(alert, "id"), *reason = field_text(alert, "reason");

        if (json_text(alert, "reason"))
            fprintf(out, "%s: %s\n", id, reason);
    }
}

const struct listing alert_listing = {
    .print_remarks = print_reasons,
    .when_empty = "No open alerts.",
    .columns =
        {
            {"ID", .key = "id"},
            {"TIME", .key = "time"},
            {"WORKSPACE", .key = "workspace"},
            {"TRIGGER", .key = "trigger"},
            {"COUNT", .key = "count", .is_number = true},
            {"PATTERN", .key = "pattern"},
            {"AGENTS", .key = "agents"},
        },
};

/* Returns NULL for an empty array. */
static char *joined(json_object *array) {
    struct buffer text = {0};

    for_each_element (array, element)
        buffer_printf(&text, "%s%s", index_of(element) ? ", " : "", json_object_get_string(element) ?: "-");
    return text.bytes;
}

char *field_text(json_object *item, const char *key) {
    json_object *field = json_object_object_get(item, key);
    cleanup(freep) char *list = json_object_is_type(field, json_type_array) ? joined(field) ?: text_copy("") : NULL;
    const char *text = list ?: json_object_get_string(field);

    return text_printable(text && *text ? text : "-");
}

static char *cell_text(const struct column *column, json_object *item) {
    if (!item)
        return text_copy(column->heading);
    return column->compute ? column->compute(item) : field_text(item, column->key);
}

void listing_measure(const struct listing *listing, json_object *items, int widths[static MAX_COLUMNS]) {
    for (size_t i = 0; listing->columns[i].heading; i++) {
        widths[i] = width_of(listing->columns[i].heading);
        for_each_element (items, element) {
            cleanup(freep) char *text = cell_text(&listing->columns[i], element);

            widths[i] = MAX(widths[i], width_of(text));
        }
    }
}

static int total_width(const struct listing *listing, const int widths[], int cap) {
    int total = -COLUMN_GAP;

    for (size_t i = 0; listing->columns[i].heading; i++)
        total += widths[i] ? MIN(widths[i], cap) + COLUMN_GAP : 0;
    return total;
}

void listing_fit(const struct listing *listing, int room, int widths[static MAX_COLUMNS]) {
    for (int rank = MAX_COLUMNS; rank > 0; rank--)
        for (size_t i = 0; listing->columns[i].heading; i++)
            if (listing->columns[i].dispensable == rank && total_width(listing, widths, AMPLE_WIDTH) > room)
                widths[i] = 0;

    int cap = room;
    while (cap > LEAST_WIDTH && total_width(listing, widths, cap) > room)
        cap--;
    for (size_t i = 0; listing->columns[i].heading; i++)
        widths[i] = MIN(widths[i], cap);
}

char *listing_row(const struct listing *listing, json_object *item, const int widths[static MAX_COLUMNS]) {
    struct buffer row = {0};

    for (size_t i = 0; listing->columns[i].heading; i++) {
        const struct column *column = &listing->columns[i];

        if (widths[i] == 0)
            continue;
        cleanup(freep) char *text = cell_text(column, item);
        int indent = column->is_number ? MAX(0, widths[i] - width_of(text)) : 0;
        cleanup(freep) char *cell = width_fit(text, widths[i] - indent);

        buffer_printf(&row, "%*s%s", indent + (i ? COLUMN_GAP : 0), "", cell);
    }
    while (row.size > 0 && row.bytes[row.size - 1] == ' ')
        row.bytes[--row.size] = '\0';
    return row.bytes ?: text_copy("");
}
