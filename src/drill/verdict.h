#pragma once

#include "drill/intent.h"
#include "drill/results.h"
#include "drill/trial.h"

/*
 * Runs the result's probe as a control and then `repeat` times in the sandbox, or computes it, and fills in the rest.
 * Fails, with the cause logged, only if the drill cannot go on.
 */
int verdict_reach(struct result *result, const struct intent *intent, struct sandbox *sandbox, unsigned repeat);
