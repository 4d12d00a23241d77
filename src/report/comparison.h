#pragma once

/* Compares runs by the value of a tag. The run is the sample: one agent's decisions follow from one another. */

#include "report/runs.h"

#define MAX_GROUPS 200

/* Wilson's score interval, at 95%, for a mean of `samples` values between 0 and 1. */
struct interval {
    double low, high;
} wilson_interval(double mean, int64_t samples);

/* Logs any problem, and returns an exit code. */
int comparison_write(const struct runs *runs, json_object *report);
