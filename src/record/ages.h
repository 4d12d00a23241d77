#pragma once

/*
 * How long ago each segment was begun, at least. Only the boot clock is asked, so no step of the wall clock makes a
 * segment older, and time between two boots does not count. The ages outlast restarts in a sidecar.
 */

#include "record/segments.h"

struct uptime {
    const char *boot_id;
    uint64_t now; /* boot time */
};

/* Starts zeroed. */
struct ages {
    struct segment_age {
        uint64_t first, age;
    } * items; /* ascending */
    size_t count;
    uint64_t counted_at, saved_at; /* boot times */
};

void ages_load(struct ages *ages, int directory_fd, struct uptime uptime);

/* Makes `items` match `segments`. One not seen before has age 0. */
void ages_update(struct ages *ages, int directory_fd, const struct segments *segments, struct uptime uptime);

void ages_release(struct ages *ages);
