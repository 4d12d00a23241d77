#pragma once

/* A hook's event in the record's words. Only here do its bytes become text, so all that leaves is masked. */

#include "agentmon/event.h"
#include "record/fields.h"
#include "redact/known.h"

/* What agents that misbehave alike share: a cap, or the action with its domain, address, guard or other target. */
char *event_pattern(const struct event *event, const struct known_values *known);

/* Why a signal cost a tier. */
char *event_cause(const struct event *event, const struct known_values *known);

void event_fields(const struct event *event, uint64_t count, const struct known_values *known, struct fields *fields);
