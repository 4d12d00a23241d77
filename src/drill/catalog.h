#pragma once

#include "drill/probe.h"

/* In the order in which they run. Ends with an empty row. */
extern const struct family families[];

const struct probe *probe_find(const char *name);
const char *category_name(enum category category);
const char *level_name(enum level level);
