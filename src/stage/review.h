#pragma once

/* Shows changes to a person or a program. Names are the agent's, and stay text. */

#include "stage/changes.h"

void review_print_line(FILE *out, const struct layers *layers, const struct change *change);
void review_print_json(FILE *out, const struct layers *layers, const struct change *change);
