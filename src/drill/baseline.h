#pragma once

/* The outcomes of an earlier `drill --json`. */

#include "base/json.h"
#include "drill/results.h"

#define MAX_BASELINE_MIB 4

/* Returns an object from each probe's name to its outcome. -EINVAL, with the first problem. */
int baseline_parse(const char *text, size_t size, json_object **ret, struct problem *problem);

/* NO_OUTCOME if it lacks the probe, or is NULL. */
enum outcome baseline_outcome(json_object *baseline, const char *probe);
