#pragma once

/* What a daemon and a cluster ask alike of a request's values. Each gives a new line for a person, or NULL if the value
 * is good or absent. */

#include <stdint.h>

char *tier_problem(const char *name);
char *reason_problem(const char *reason);

/* Of `promote --for`. Sets `ret` if there is a good one. */
char *time_limit_problem(const char *text, uint64_t *ret);
