/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the rules say of the name in a DNS question. */

#include "../core/verdict.h"
#include "dns_parser.h"
#include "names.h"

struct lookup {
    struct decision decision;
    struct name_lookup name;
    __u32 goes_upstream; /* set by the caller: the resolver that is asked does not have the cluster's zone */
    __u32 new_zone_name; /* in that zone: the fingerprint of what no rule has, unless the pod has asked it lately */
    /* From lookup_is_repeat, for lookup_remember. */
    __u32 is_allowed, place;
    struct recent_lookup mark;
};

/* Sets what name_find needs. */
int lookup_begin(struct lookup *lookup, __u32 slot);

/* Whether what follows the first `length` bytes of the name that was matched can be a search suffix. */
static __always_inline bool lookup_has_stem(const struct lookup *lookup, __u32 length) {
    __u64 found = lookup->name.zone.passed & HOST_LOCAL_ZONE;

    for (int i = 0; i < MAX_SUFFIXES; i++)
        found |= one_if_equal(lookup->name.zone.stems >> 8 * i & 0xff, length);
    return found;
}

/* 0 if the name has no search suffix. Otherwise that begins at the first dot from the returned place on. */
__u32 lookup_searched_stem(struct lookup *lookup, const struct host_name *name);

/* Whether the unknown resolver or suffix with this fingerprint is among the agent's first MAX_EXCUSES. */
int excuse_once_more(__u32 slot, __u32 fingerprint);

/* Describes the decision on a question. */
int lookup_judge(struct lookup *lookup, __u32 slot, const struct dns_parser *query);

/* The steps of lookup_decide, which is inline to save its caller a frame of the stack. */
int lookup_cap_zone(struct lookup *lookup);
int lookup_is_repeat(struct lookup *lookup, const struct dns_parser *query);
int lookup_remember(const struct lookup *lookup);

/* Returns 1 if the query may leave. The suffixes, record types and retries of one lookup make one decision. */
static __always_inline int lookup_decide(struct lookup *lookup, const struct dns_parser *query) {
    lookup_cap_zone(lookup);
    if (lookup_is_repeat(lookup, query))
        return (int)lookup->is_allowed;
    int allowed = decide(&lookup->decision);

    if (allowed == (int)lookup->is_allowed)
        lookup_remember(lookup);
    return allowed;
}
