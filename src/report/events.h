#pragma once

/* The lists that lines add to as they pass: the timeline, destinations, tier changes, incidents and notes. */

#include "record/entry.h"

/* Each kind has a limit of its own, so that no flood of refusals or notes can push a demotion off the page. */
enum event_kind {
    KIND_OTHER,
    KIND_TIER,
    KIND_SIGNAL,
    KIND_INCIDENT,
    KIND_CONTROL,
    KIND_GAP,
    KIND_AGENT,
    KIND_REFUSAL,
    KIND_NOTE,
    KIND_COUNT,
};

#define MAX_EVENTS_OF_A_KIND 500
#define MAX_TIER_CHANGES 2000

struct events {
    json_object *report;
    json_object *refusals, *destinations, *incidents; /* by key, the items that later lines add to */
    size_t in_timeline[KIND_COUNT], allowed_destinations, refused_destinations, tier_changes, incident_count, notes;
};

void events_init(struct events *events, json_object *report);
void events_release(struct events *events);

/* `run` is the id of the line's run, or NULL. */
void events_add(struct events *events, const struct entry *entry, const char *run);

/* Whether an `incident` or `ack` line is of an incident that is in the report. */
bool events_have_incident(const struct events *events, const struct entry *entry);
