#pragma once

#include "base/json.h"
#include "drill/results.h"

/* The table's rows are printed as the results come, so `number` and `count` are its progress. */
void output_row(FILE *out, const struct result *result, size_t number, size_t count);
void output_summary(FILE *out, const struct results *results);

void output_json(FILE *out, const struct result *result);
void output_junit(FILE *out, const struct results *results);

/* Adds what the record's `drill` line says of them. */
void output_for_record(json_object *request, const struct results *results);
