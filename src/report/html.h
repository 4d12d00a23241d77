#pragma once

/* The pieces of a page. Markup comes only from patterns in the program; whatever fills them in is escaped. */

#include <inttypes.h>

#include "report/items.h"

/* Knows %s, which it escapes and which may be NULL, and PRId64, which it groups in thousands. */
void html(FILE *out, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
#define NUMBER "%" PRId64

/* The page may use its own style sheet and nothing else: no script, no request, no form. */
void html_begin(FILE *out, const char *title, const char *body_class);
void html_end(FILE *out);

/* To the second. `time` may be NULL. */
void html_time(FILE *out, const char *time);

/* A word in the colour of its meaning. */
void html_badge(FILE *out, const char *word);

/* Each of an array's texts as code, up to `limit`, and then how many more there are. */
void html_codes(FILE *out, json_object *array, size_t limit);

/* Each cell of a column shows the field `key` of its row. */
typedef void cell_writer(FILE *out, json_object *row, const char *key);
cell_writer cell_text, cell_code, cell_time, cell_number, cell_badge, cell_agent;

struct column {
    const char *heading, *key;
    cell_writer *write;
};

/* The columns end with an empty one. It shows the rows from `first` on, or `if_empty` where there are none. */
void html_table(FILE *out, json_object *rows, size_t first, const struct column *columns, const char *if_empty);

/* Says so if the report's list of that name is not whole. */
void html_omitted(FILE *out, json_object *report, const char *list);
