#pragma once

/* What a person must not miss in the summary of a `status` answer. */

#include <stdio.h>

#include "base/json.h"

/* A new array of printable lines: what the daemon fails at, lockdowns, failing sinks, unready nodes. */
json_object *node_warnings(json_object *node);

void node_warnings_print(FILE *out, json_object *node);
