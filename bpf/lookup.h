/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the rules say of the name in a DNS question. */

#include "dns_parser.h"
#include "match.h"
#include "verdict.h"

struct lookup {
    struct decision decision;
    struct name_match match, zone; /* in the agent's rules and in the host's */
    __u32 opens;                   /* the name rule under which its answers open addresses, or 0 */
    __u32 is_local;                /* no rule names it, but it is in a zone that may be asked */
    /* From lookup_is_repeat, for lookup_remember. */
    __u32 is_allowed, place;
    struct recent_lookup mark;
};

int lookup_judge(struct lookup *lookup, __u32 slot, const struct host_name *name);

/* The steps of lookup_decide, which is inline to save its caller a frame of the stack. */
int lookup_is_repeat(struct lookup *lookup, const struct dns_parser *query);
int lookup_remember(const struct lookup *lookup);

/* Gives 1 if the query may leave. The suffixes, record types and retries of one lookup make one decision. */
static __always_inline int lookup_decide(struct lookup *lookup, const struct dns_parser *query) {
    if (lookup_is_repeat(lookup, query))
        return (int)lookup->is_allowed;
    int allowed = decide(&lookup->decision);

    if (allowed == (int)lookup->is_allowed)
        lookup_remember(lookup);
    return allowed;
}
