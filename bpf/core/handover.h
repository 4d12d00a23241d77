/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * An LSM program cannot be replaced, so during an upgrade the new and the old one both judge a call, the new one first.
 * A refusal ends the chain; but an allowed action would be recorded, and charged to its cap, by each.
 */

#include "verdict.h"

/* Whether a later release's program has just allowed and recorded this task's call. True only once for it. */
int handover_take(void);
int handover_leave(void);

/* `decide`, for an LSM program that records what it allows. Whatever it would refuse, it still does. */
static __always_inline int decide_once(struct decision *decision) {
    int allowed = (handover_take() && decision_allows(decision)) || decide(decision);

    if (allowed)
        handover_leave();
    return allowed;
}
