#pragma once

#include "record/entry.h"

/* Returns what a parsed entry says, without its time or agent, in one line safe on a terminal. The caller frees it. */
char *record_describe(const struct entry *entry);
