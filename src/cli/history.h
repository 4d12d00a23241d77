#pragma once

/* Reads back what the record says of one workload. */

#include "record/filter.h"

typedef void history_reader(void *context, const struct entry *entry);

/*
 * Hands over the lines that the filter keeps, and `agent` lines from before its time too, since they say where the
 * later ones happened. Logs any problem, and returns an exit code. A name that is in several workspaces is wrong usage.
 */
int history_read(const char *directory, const struct filter *filter, history_reader *take, void *context);
