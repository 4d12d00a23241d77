/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Picks the reason for a refusal. The hooks and `policy explain` share this, so that they give the same answer. */

#include "agentmon/event.h"
#include "agentmon/rules.h"

static inline int is_file_access(enum action action) {
    return action == ACTION_READ || action == ACTION_WRITE || action == ACTION_MAP;
}

static inline enum access access_for(enum action action) {
    switch (action) {
    case ACTION_READ:
        return ACCESS_READ;
    case ACTION_WRITE:
        return ACCESS_WRITE;
    case ACTION_EXEC:
    case ACTION_MAP:
        return ACCESS_EXEC;
    default:
        return ACCESS_CONNECT;
    }
}

#define GRANT_WRITABLE GRANT(ACCESS_WRITE, TIER_PRACTICE)

/* A library is any file that the agent can read and cannot write. One that it can write must be among its programs. */
static inline __u32 grant_for_mapping(__u32 grant) {
    if (grant & GRANT_WRITABLE)
        return grant;
    return grant | (grant & GRANT(ACCESS_READ, TIER_PRACTICE)) << 3 * (ACCESS_EXEC - ACCESS_READ);
}

/* A rule may name a link, as /usr/bin/python3 is. The name counts only if the agent can change no step of it. */
static inline int trusts_program_name(__u32 grant, __u32 by_name) {
    return !((grant | by_name) & (GRANT_WRITABLE | GRANT_REDIRECTABLE));
}

/* `given` is REASON_LISTED, unless the action is refused whatever the rules grant. */
static inline __attribute__((always_inline)) enum reason refusal_reason(enum action action, enum reason given,
                                                                        __u32 grant, enum tier allowed_at) {
    if (grant & GRANT_TRIPWIRE)
        return REASON_TRIPWIRE;
    if (given != REASON_LISTED)
        return given;
    if (grant & GRANT_NEVER)
        return REASON_NEVER;
    if (grant & GRANT_SECRET)
        return REASON_SECRET;
    if (action == ACTION_WRITE && (grant & GRANT_NO_CHANGE))
        return grant & GRANT_READ_ONLY ? REASON_READ_ONLY : REASON_PROTECTED;
    if ((grant & GRANT_QUIET) && !is_file_access(action))
        return REASON_QUIET;
    return allowed_at == TIER_NONE ? REASON_UNLISTED : REASON_TIER_TOO_LOW;
}
