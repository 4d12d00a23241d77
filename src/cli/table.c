#include "cli/table.h"

void table_print(FILE *out, const struct listing *listing, json_object *items) {
    int widths[MAX_COLUMNS];

    if (json_object_array_length(items) == 0) {
        fprintf(out, "%s\n", listing->when_empty);
        return;
    }
    listing_measure(listing, items, widths);
    for (size_t row = 0; row <= json_object_array_length(items); row++) {
        cleanup(freep) char *line =
            listing_row(listing, row ? json_object_array_get_idx(items, row - 1) : NULL, widths);

        fprintf(out, "%s\n", line);
    }
}

void table_print_json(FILE *out, json_object *items) {
    for_each_element (items, item)
        fprintf(out, "%s\n", json_line(item));
}
