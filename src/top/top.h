#pragma once

#include "top/exchange.h"

/* Runs the live screen until the person quits. Fails, and logs why, only if there is no usable terminal. */
int top_run(const struct source *source);
