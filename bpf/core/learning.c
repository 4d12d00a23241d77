/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Learning passes what the policy leaves out, but nothing that it refuses by name, and nothing that is withheld. */

#include "agentmon/withheld.h"
#include "verdict.h"

static __always_inline bool is_refused_by_name(const struct decision *decision) {
    return decision->reason != REASON_LISTED || grant_refusing(decision->grant, access_for(decision->action)) ||
           ((decision->grant & GRANT_QUIET) && decision->action != ACTION_READ && decision->action != ACTION_WRITE);
}

static __always_inline bool is_withheld(const struct decision *decision) {
    if (decision->grant & (GRANT_WITHHELD | (decision->action == ACTION_WRITE ? GRANT_WITHHELD_CHANGES : 0)))
        return true;
    if (decision->action != ACTION_CONNECT)
        return false;
    /* The agent's own Unix sockets need no decision, so this one's listener is outside it. */
    if (decision->target_kind == TARGET_IS_PATH || decision->target_kind == TARGET_IS_ABSTRACT)
        return true;
    return endpoint_withheld(&decision->endpoint) != ENDPOINT_NOT_WITHHELD;
}

SUBPROGRAM enum learning_answer learning_answer(const struct decision *decision) {
    if (!decision || !is_learning(decision->slot) || is_refused_by_name(decision))
        return LEARNING_DOES_NOT_APPLY;
    /* What a person has listed at leashed is in the suggested policy too, so an agent at practice may learn with it. */
    if (decision_tier(decision) <= TIER_LEASHED)
        return LEARNING_OPENS;
    return is_withheld(decision) ? LEARNING_WITHHOLDS : LEARNING_OPENS;
}
