#pragma once

/* A run's programs, each with the index of the one that started it. The record has program starts, and no forks. */

#include "record/entry.h"

#define MAX_PROCESSES_PER_RUN 200 /* allowed ones, and as many refused */
#define MAX_PROCESSES 5000

/* Adds an `exec` decision to the `processes` of a listed run. `used` counts those of all runs. */
void processes_add(json_object *report, size_t *used, json_object *run, const struct entry *entry);
