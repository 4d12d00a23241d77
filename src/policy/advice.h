#pragma once

/*
 * Names the line of a policy that would allow what was refused, or says why it names none. Each result that is not
 * const is new, and safe on a terminal.
 */

#include "policy/catalog.h"
#include "policy/route_ruling.h"

/* Set the first two. The rest is compiled when first needed, so keep one adviser for many refusals. */
struct adviser {
    struct policy_place place;
    const struct policy *policy; /* the agent's, or NULL if that is not known */
    struct catalog catalog;
    struct ruleset ruleset;
};

const struct catalog *adviser_catalog(struct adviser *adviser);
void adviser_release(struct adviser *adviser);

/* The lowest tier at which its policy allows that, as `policy explain` takes it; or TIER_NONE. */
enum tier adviser_allowed_at(struct adviser *adviser, const char *action, const char *target);

/* Such as `programs: [/usr/bin/id], or use: [shell]`. NULL if there is an objection. */
char *advice_on_attempt(struct adviser *adviser, const struct attempt *attempt);

/* Why no entry is advised for it, to complete "it ...". NULL if one is. */
const char *advice_objection(const struct adviser *adviser, const struct attempt *attempt);

/* For a decision of the record. NULL if it was allowed, if no policy could allow it, or if there is an objection. */
char *advice_on_decision(struct adviser *adviser, const struct entry *decision);

/* Where advice_on_decision has nothing: what protects the target, or why no rule is advised. NULL if nothing. */
char *advice_against(const struct adviser *adviser, const struct entry *decision);

/*
 * The entry for attempt_list() that allows just this, or NULL if no rule can spell it. A lookup does not show its
 * port, so that is taken to be 443.
 */
char *advice_entry(const struct attempt *attempt, const struct policy_place *place);

/* The same for `quiet`, where a name needs no port. */
char *advice_quiet_entry(const struct attempt *attempt, const struct policy_place *place);

/* For a request that no tier allows. `reason` is as in the record, and `tool` may be NULL. */
char *advice_on_request(const char *reason, const struct routed_request *request, const char *tool);
