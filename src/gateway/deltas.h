#pragma once

/* Hands one JSON value of a model's reply to the splicer, and tells which strings are pieces of which text. */

#include "gateway/splicer.h"

/* The text is valid JSON, followed by a NUL. */
void deltas_add(struct splicer *splicer, const char *text, size_t size);
