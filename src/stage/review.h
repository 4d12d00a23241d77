#pragma once

/* Shows changes to a person or a program. Names and contents are the agent's, and stay text. */

#include "stage/changes.h"

#define MAX_PATCHED_BYTES (4 << 20)

void review_print_line(FILE *out, const struct layers *layers, const struct change *change);
void review_print_json(FILE *out, const struct layers *layers, const struct change *change);

/* The lines that differ from the real file as it is now, by way of diff(1). Logs why it failed. */
int review_print_patch(FILE *out, const struct layers *layers, const struct change *change);
