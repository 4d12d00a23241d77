#pragma once

/* All that knows overlayfs: how it is mounted, and how it marks its upper layer. Each needs root, and logs. */

#include "stage/stage.h"

/* Gives this process mounts of its own, where the stage covers the current directory, and enters that. */
int overlay_enter(const struct stage *stage);

/* Reads the upper layer, with its whiteouts, opaque directories and redirects. */
int overlay_scan(const struct stage *stage, int upper, struct node **ret);
