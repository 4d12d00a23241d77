/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the rules say of a host name. Touches nothing but the rule map, so `policy explain` runs this same code. */

#include "../core/match.h"
#include "agentmon/event.h"
#include "host_name.h"

struct name_lookup {
    /* The caller sets these. */
    __u64 ruleset, host_ruleset;
    __u32 has_zone;    /* a pod asks, and its resolver has the cluster's zone */
    __u32 is_learning; /* only for name_judge */
    /* From name_find. */
    struct name_match match, zone; /* in the agent's rules and in the host's */
    __u32 opens;                   /* the name rule under which its answers open addresses, or 0 */
    __u32 stem;                    /* the name's length without its search suffix */
    __u32 is_local;                /* no rule names it, but it is in the cluster's zone, which a pod may ask */
    __u32 has_namespace;           /* a rule names it without a namespace that the host does not know as a suffix */
    /* From name_judge. */
    __u32 grant, judged_stem;
    __u32 before_unknown_suffix; /* the length of an allowed name that it begins with, or 0 */
};

/* Whether it is the name of the host that asks. Whoever includes names.c provides this. */
int is_own_host_name(__u64 name, __u32 length);

/* Finds the rule for the name past its first `skipped` bytes, with or without a search suffix. */
int name_find(struct name_lookup *lookup, const struct host_name *name, __u32 skipped);

/* Parts of the steps below, apart so that the verifier checks each once. */
__u32 length_before_namespace(__u64 local_name, __u32 length);
__u32 place_of_dot(__u64 name, __u32 from, __u32 length);

/* The steps of name_judge, which is inline to save its caller a frame of the stack. */
int name_weigh(struct name_lookup *lookup, const struct host_name *name, __u32 question_type);
__u32 name_service_labels(const struct host_name *name);
int name_excuse_service(struct name_lookup *lookup);
int name_excuse_suffix(struct name_lookup *lookup, const struct host_name *name, __u32 skipped);

/* For a DNS question. */
static __always_inline void name_judge(struct name_lookup *lookup, const struct host_name *name, __u32 question_type) {
    name_find(lookup, name, 0);
    if (!name_weigh(lookup, name, question_type))
        return;
    __u32 skipped = name_service_labels(name), was_local = lookup->is_local;

    if (skipped) {
        name_find(lookup, name, skipped);
        lookup->is_local = was_local;
        name_excuse_service(lookup);
    }
    name_excuse_suffix(lookup, name, skipped);
}

/* Whether the policy expects the agent to ask for a name with this grant. */
static __always_inline int name_is_expected(__u32 grant) {
    return (grant & (GRANT(ACCESS_CONNECT, TIER_PRACTICE) | GRANT_QUIET)) && !(grant & GRANT_NO_ACCESS);
}

/* As a decision has it. */
static __always_inline enum reason name_given_reason(const struct name_lookup *lookup) {
    return lookup->before_unknown_suffix ? REASON_UNKNOWN_SUFFIX : REASON_LISTED;
}
