#pragma once

/* One-shot timers that are armed again and again. */

#include <systemd/sd-event.h>

/* It starts disarmed. */
sd_event_source *kube_timer_new(sd_event *loop, sd_event_time_handler_t handler, void *context);

/* `delay` is in nanoseconds. */
void kube_timer_arm(sd_event_source *timer, uint64_t delay);
