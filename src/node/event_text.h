#pragma once

/* A hook's event in the record's words. Only here do its bytes become text, so all that leaves is masked. */

#include "agentmon/event.h"
#include "record/fields.h"
#include "redact/known.h"

/*
 * Returns what agents that misbehave alike share: a cap, or the action with its domain, address, guard or other target.
 * The caller frees it.
 */
char *event_pattern(const struct event *event, const struct known_values *known);

/* Returns why a signal cost a tier. The caller frees it. */
char *event_cause(const struct event *event, const struct known_values *known);

/* Appends its `decision` entry. `identity` is NULL if its agent is not known. */
void event_write(const struct event *event, uint64_t count, const struct fields *identity,
                 const struct known_values *known, struct fields *fields);
