#pragma once

/* The agents and holds, and what their counters did over time. */

#include "base/clock.h"
#include "base/json.h"

#define TREND_STEPS 12
#define TREND_STEP (5 * SECOND)

struct roster {
    json_object *items; /* an array, or NULL before the first sample */
    struct history *histories;
    uint64_t sampled_at;
    bool has_baseline;                 /* clear it when samples were missed, or the gap would show as a burst */
    bool ascii_only;                   /* draw trends without block characters */
    double allowed_rate, refused_rate; /* a second */
    int64_t unrecorded, refused_last_minute;
};

/* Takes a sample, and keeps a reference. Each agent gains `refusedLastMinute` and its sparkline, `trend`. */
void roster_update(struct roster *roster, json_object *items, uint64_t now);

void roster_release(struct roster *roster);
