#pragma once

/* One-shot timers that are armed again and again. */

#include <systemd/sd-event.h>

/* It starts disarmed. */
sd_event_source *timer_new(sd_event *loop, sd_event_time_handler_t handler, void *context);

/* `delay` is in nanoseconds. */
void timer_arm(sd_event_source *timer, uint64_t delay);

/* For polling: at the clock's next multiple of `period`, so that an idle process wakes once for all its timers. */
void timer_arm_in_step(sd_event_source *timer, uint64_t period);
