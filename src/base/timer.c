#include "base/timer.h"

#include <time.h>

#include "base/clock.h"
#include "base/memory.h"

/* The default would add up to 250 ms to every step of a request. */
#define ACCURACY_MICROSECONDS 1

sd_event_source *timer_new(sd_event *loop, sd_event_time_handler_t handler, void *context) {
    sd_event_source *timer = NULL;

    sd_event_add_time(loop, &timer, CLOCK_MONOTONIC, UINT64_MAX, ACCURACY_MICROSECONDS, handler, context);
    return must(timer);
}

void timer_arm(sd_event_source *timer, uint64_t delay) {
    sd_event_source_set_time_relative(timer, delay / MICROSECOND);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}

void timer_arm_in_step(sd_event_source *timer, uint64_t period) {
    struct timespec now;

    /* Not the loop's time: after a long handler, that could name a moment that has passed. */
    clock_gettime(CLOCK_MONOTONIC, &now);
    sd_event_source_set_time(timer, ((now.tv_sec * SECOND + now.tv_nsec) / period + 1) * period / MICROSECOND);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}
