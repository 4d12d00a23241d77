#include "kube/timer.h"

#include "base/clock.h"
#include "base/memory.h"

/* The default would add up to 250 ms to every step of a request. */
#define ACCURACY_MICROSECONDS 1

sd_event_source *kube_timer_new(sd_event *loop, sd_event_time_handler_t handler, void *context) {
    sd_event_source *timer = NULL;

    sd_event_add_time(loop, &timer, CLOCK_MONOTONIC, UINT64_MAX, ACCURACY_MICROSECONDS, handler, context);
    return must(timer);
}

void kube_timer_arm(sd_event_source *timer, uint64_t delay) {
    sd_event_source_set_time_relative(timer, delay / MICROSECOND);
    sd_event_source_set_enabled(timer, SD_EVENT_ONESHOT);
}
