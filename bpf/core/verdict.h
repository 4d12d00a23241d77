/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "agentmon/reason.h"
#include "maps.h"
#include "path_walk.h"

#define DECISION_BLAMELESS (1U << 0) /* refusing this is no signal, unless it is a tripwire */
#define DECISION_CAPPED (1U << 1)    /* counts against connectsPerMinute or execsPerMinute */
#define DECISION_RESETS (1U << 2)    /* refusing this leaves a connection for the daemon to reset */
#define DECISION_ANY_TASK (1U << 3)  /* packets are also sent from timers and interrupts, whoever is running */
#define DECISION_NO_TASK (1U << 4)
#define DECISION_ANY_ROOT (1U << 5)   /* the path may begin at the top of another mount namespace */
#define DECISION_INCIDENTAL (1U << 6) /* ordinary work reads this, so not even a tripwire makes it a signal */

/* A hook says what is attempted and what the rules grant there. */
struct decision {
    __u32 slot;
    __u32 grant;
    __u8 action;
    __u8 reason; /* a hook sets it where the action cannot be judged, or is refused whatever the rules say */
    __u8 flags;
    __u8 target_kind;
    struct endpoint endpoint;
    struct location file;
    __u64 text; /* the kernel address of the event's name; for an exec, the user address of its arguments */
    __u8 text_size, stem_size;
    union {
        __u32 pattern; /* from path_judge: the state of the patterns' automaton there */
        __u32 rule;    /* from destination_judge: the name rule that allows it, or 0 */
    };
};

/* What `decide` finds. The event has the same fields, but is too large for the stack. */
struct verdict {
    __u64 time;
    __u32 target_id;
    __u16 epoch;
    __u8 reason, tier, allowed_at, signal, dropped_to, flags;
    __u8 weight; /* of a refusal that is to be weighed */
};

/* The lowest tier that allows it. */
static __always_inline enum tier decision_tier(const struct decision *decision) {
    return decision->reason == REASON_LISTED ? grant_lowest_tier(decision->grant, access_for(decision->action))
                                             : TIER_NONE;
}

static __always_inline bool decision_is_listed(const struct decision *decision) {
    return tier_of(decision->slot).tier >= decision_tier(decision);
}

enum learning_answer {
    LEARNING_DOES_NOT_APPLY,
    LEARNING_OPENS,
    LEARNING_WITHHOLDS,
};

/* For what the agent's tier does not allow. */
enum learning_answer learning_answer(const struct decision *decision);

static __always_inline bool decision_is_learnt(const struct decision *decision) {
    return learning_answer(decision) == LEARNING_OPENS;
}

/* What `decide` would say just now, caps aside, with no effect. */
static __always_inline bool decision_allows(const struct decision *decision) {
    return decision_is_listed(decision) || decision_is_learnt(decision);
}

/* All that there is to do for a file access that the rules allow. */
static __always_inline int count_file_access(struct standing *standing) {
    __sync_fetch_and_add(&standing->files, 1);
    return 1;
}

/* For what is refused before it could be judged. */
static __always_inline void count_unjudged(__u32 slot) {
    struct standing *standing = standing_of(slot);

    if (!standing)
        return;
    __sync_fetch_and_add(&standing->unrecorded, 1);
    __sync_fetch_and_add(&standing->refused, 1);
}

/*
 * Counts, records, and demotes on a signal. Returns 1 if the action may go ahead, else 0. Every hook ends here, but for
 * an open that the rules allow.
 */
int decide(struct decision *decision);

/* Steps of `decide`, which a request takes too. */
int take_token(__u32 slot, bool exec);
enum weight weight_of(enum reason reason);
int weigh_refusal(__u32 slot, struct verdict *verdict);
