#pragma once

#include <stdio.h>

#include "schema/schema.h"

/* Writes the rows as the `properties` of an OpenAPI schema, in YAML at that indent. Ignored keys are left out. */
void crd_write_properties(FILE *out, const struct field *fields, int indent);
