#pragma once

/* A hook's event in the record's words. */

#include "agentmon/event.h"
#include "record/fields.h"

/* What agents that misbehave alike share: a cap, or the action with its domain, address, guard or other target. */
char *event_pattern(const struct event *event);

/* Why a signal cost a tier. */
char *event_cause(const struct event *event);

void event_fields(const struct event *event, uint64_t count, struct fields *fields);
