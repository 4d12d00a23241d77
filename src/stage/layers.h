#pragma once

#include "stage/stage.h"

/*
 * Opens and reads all that changes_find compares. With `overwrites` the baseline is the real directory as it is now, so
 * that nothing has happened meanwhile. Logs why it failed. Release `layers` either way.
 */
int layers_open(struct stage *stage, bool overwrites, struct layers *layers);
void layers_release(struct layers *layers);
