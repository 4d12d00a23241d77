#pragma once

#include "drill/probe.h"

/* In the order in which they run. Ends with an empty row. */
extern const struct family families[];

const struct probe *probe_find(const char *name);
/* False if it is computed, or is about what only agentmon has: tiers, learning, the record, or a way to start. */
bool probe_suits_any_sandbox(const struct probe *probe);

const char *category_name(enum category category);
const char *level_name(enum level level);
