#pragma once

/* The daemon's items as aligned rows. `status`, `alerts` and `top` all lay theirs out here. */

#include "base/json.h"

#define MAX_COLUMNS 12

struct listing {
    void (*print_remarks)(FILE *out, json_object *items); /* below the table; may be NULL */
    const char *when_empty;
    struct column {
        const char *heading;
        const char *key;
        char *(*compute)(json_object *item); /* in place of a key; returns printable text */
        bool is_number;
        int dispensable;    /* on a narrow screen the highest goes first; 0 stays */
    } columns[MAX_COLUMNS]; /* ends with a null heading */
};

extern const struct listing status_listing, alert_listing;

/* Any field of an item as text that is safe on a terminal: a list with commas, and "-" for nothing. */
char *field_text(json_object *item, const char *key);

/* An agent's tier, unless it is learning: then its tier holds it to little, and must not reassure. */
char *tier_text(json_object *item);

/* Returns a text for the caller to free. */
char *state_text(json_object *item);

/* The widths at which no heading or cell of the array `items` is cut. */
void listing_measure(const struct listing *listing, json_object *items, int widths[static MAX_COLUMNS]);

/* Narrows measured widths to fit `room`: drops dispensable columns, then cuts the widest. A dropped one has width 0. */
void listing_fit(const struct listing *listing, int room, int widths[static MAX_COLUMNS]);

/* One item's row, or the headings if `item` is NULL. */
char *listing_row(const struct listing *listing, json_object *item, const int widths[static MAX_COLUMNS]);
