#pragma once

#include "top/listing.h"

/* For a person: aligned under headings, with nothing cut. `items` is an array. */
void table_print(FILE *out, const struct listing *listing, json_object *items);

/* For a program: one object a line. */
void table_print_json(FILE *out, json_object *items);
