#pragma once

/* How agents, alerts and events read as rows of `top`. */

#include "top/listing.h"
#include "top/screen.h"

extern const struct listing agent_rows, alert_rows, event_rows;

/* Returns a text for the caller to free. */
char *event_summary(json_object *event);
enum role row_role(json_object *item);
