#pragma once

/* Names the line of a policy that would allow what was refused. Each result is new, and safe on a terminal. */

#include "policy/catalog.h"
#include "policy/route_ruling.h"

/* Starts with only `place` set. The presets are compiled when first needed, so keep one adviser for many refusals. */
struct adviser {
    struct policy_place place;
    struct catalog catalog;
};

const struct catalog *adviser_catalog(struct adviser *adviser);
void adviser_release(struct adviser *adviser);

/* Such as `programs: [/usr/bin/id], or use: [shell]`. */
char *advice_on_attempt(struct adviser *adviser, const struct attempt *attempt);

/* For a decision of the record. NULL if it was allowed, or if no policy could allow it. */
char *advice_on_decision(struct adviser *adviser, json_object *decision);

/* The entry for attempt_list() that allows just this. A lookup does not show its port, so that is taken to be 443. */
char *advice_entry(const struct attempt *attempt, const struct policy_place *place);

/* For a request that no tier allows. `reason` is as in the record, and `tool` may be NULL. */
char *advice_on_request(const char *reason, const struct routed_request *request, const char *tool);
