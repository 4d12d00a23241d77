#pragma once

#include "stage/changes.h"

/* An overlay keeps a renamed file as a copy and a whiteout. This makes one change of each such pair again. */
void renames_pair(const struct layers *layers, struct changes *changes);
