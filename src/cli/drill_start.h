#pragma once

/* Starts a drill's agents with the steps of `run`, so that a probe meets what a command would. */

#include "cli/drill_plan.h"
#include "drill/child.h"

/* In the range. Has `run` look at a decoy project, and adds what it would protect to the plan. Logs why it failed. */
int drill_start_protect(struct drill_plan *plan);

/* The plan must outlast it. */
struct preparation drill_start_preparation(const struct drill_plan *plan);
