#pragma once

#include "stage/changes.h"

/* Prints, as inert text, the lines that differ from the real file as it is now. Needs diff(1). Logs why it failed. */
int patch_print(FILE *out, const struct layers *layers, const struct change *change);
