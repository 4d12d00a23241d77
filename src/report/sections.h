#pragma once

/* What the page and the card share, and the parts that have a file of their own. */

#include "report/html.h"

/* summary.c */
void write_heading(FILE *out, json_object *report, const char *kind);
void write_tiles(FILE *out, json_object *report);
void write_findings(FILE *out, json_object *report);
void write_chain(FILE *out, json_object *report);
void write_drill(FILE *out, json_object *report, size_t escape_limit);
void write_rules(FILE *out, json_object *policy, size_t limit);
cell_writer cell_change;

/* charts.c */
void write_activity(FILE *out, json_object *report);
void write_comparison(FILE *out, json_object *report);

/* trees.c */
void write_trees(FILE *out, json_object *report);
