#pragma once

/* A report as one HTML file that needs nothing else. */

#include "base/json.h"

void report_write_page(FILE *out, json_object *report);

/* One printed page, for a risk cache. Of the text that agents choose it has none, and it names no tripwire. */
void report_write_card(FILE *out, json_object *report);
