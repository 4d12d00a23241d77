#pragma once

/* A line on standard error for work that takes a while. Only on a terminal, and not where a pager may be using it. */

#include <stddef.h>

void progress_start(void);
void progress_show(size_t done, size_t total);

/* Call it before any other output. */
void progress_clear(void);
