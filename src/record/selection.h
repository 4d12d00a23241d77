#pragma once

/*
 * Chooses the lines of open incidents that outlast a pruning. They have a limited room, which is shared out evenly:
 * the agent with the most loses first, and it loses the lines that are furthest in time from its incidents.
 */

#include "record/fields.h"
#include "record/lines.h"

/* So many lines of each agent are the incident's own. More are kept while there is room. */
#define ESSENTIAL_LINES 100

struct line_selection;

/* `room` is in bytes. */
struct line_selection *selection_new(uint64_t room);
void selection_free(struct line_selection *selection);
DEFINE_CLEANUP(struct line_selection *, selection_free)

/* `opened_at` is the incident's wall time. An agent may be in several. Call these before any line is offered. */
void selection_want_incident(struct line_selection *selection, const char *workspace, const char *id,
                             uint64_t opened_at);
void selection_want_agent(struct line_selection *selection, const char *workspace, const char *agent,
                          uint64_t opened_at);

bool selection_wants_any(const struct line_selection *selection);

/* Lines come in order, and one that comes again is passed over. Returns whether it is new and an open incident's. */
bool selection_offer(struct line_selection *selection, struct line line);

/* Appends the chosen lines, in order and unchanged, and returns their number. */
uint64_t selection_take(struct line_selection *selection, struct fields *text);

/* After selection_take: how many essential lines found no room. */
uint64_t selection_lost(const struct line_selection *selection);
