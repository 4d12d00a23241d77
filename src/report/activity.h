#pragma once

/* Counts of decisions: in all, by action, and over time. */

#include "record/entry.h"

#define ACTIVITY_STEPS 96

/* Starts zeroed. A step doubles whenever a line falls beyond the last, so one pass is enough. */
struct activity {
    uint64_t origin, step;
    struct activity_counts {
        int64_t allowed, refused, signals;
    } steps[ACTIVITY_STEPS];
};

void activity_add(struct activity *activity, json_object *report, const struct entry *decision);
void activity_write(const struct activity *activity, json_object *report);
