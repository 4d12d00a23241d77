/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/verdict.h"
#include "agentmon/guard.h"

/* Records the refusal. `detail` is the capability, or the process, that it concerns. */
int guard_refuse(__u32 slot, enum guard guard, __u32 detail);

static __always_inline int guard_verdict(__u32 slot, enum guard guard, __u32 detail) {
    guard_refuse(slot, guard, detail);
    return -EPERM;
}

static __always_inline void decision_guard(struct decision *decision, enum guard guard) {
    decision->action = ACTION_GUARD;
    decision->reason = guard < GUARD_FIRST_QUIET ? REASON_GUARD : REASON_QUIET_GUARD;
    decision->endpoint.port = guard;
    if (guard >= GUARD_FIRST_QUIET)
        decision->flags |= DECISION_BLAMELESS;
}
