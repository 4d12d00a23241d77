/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the kernel knows of an agent. Both structs live in arrays, at the agent's slot. */

#include <linux/types.h>

#include "agentmon/limits.h"
#include "agentmon/tier.h"

#define PROOF_SLOT MAX_AGENTS /* for the agent by which the daemon proves that it can refuse */
#define SLOT_COUNT (MAX_AGENTS + 1)
#define HOST_SLOT SLOT_COUNT /* has only settings: the ruleset that describes the host */

/*
 * A tier, and when it was lowered, in one word, so that it changes in one step. A promotion starts a new epoch, which
 * voids every earlier drop without writing to the hooks' word.
 */
union tier_word {
    __u64 bits;
    struct {
        __u64 tier : 2;
        __u64 granted : 2;     /* in the ceiling only */
        __u64 epoch : 16;      /* never 0 in a ceiling */
        __u64 lowered_ms : 44; /* boot time; 0 if it has not been lowered */
    };
};

/* Outlives every upgrade, so fields may only be taken from `spare`. Each word has one writer. */
struct standing {
    /* The daemon's. */
    __u64 serial; /* tells apart the agents that have had this slot */
    __u64 ceiling;
    __u64 ring_read;
    __u64 losses_recorded; /* how much of `unrecorded` the record has been told of */
    __u64 hold;            /* one more than the tier of its workload's hold, or 0 */
    __u64 started_at;      /* boot time */
    __u64 learns_until;    /* boot time, or 0 */
    __u64 learns_since;    /* a signal after this ends the learning */
    /* The hooks'. */
    __u64 drop;
    __u64 ring_written;
    __u64 allowed, refused, files;
    __u64 unrecorded;
    __u64 started;      /* some program has begun to run */
    __u64 overdrawn;    /* one more than `ring_read` when a signal last went past the share */
    __u64 signalled_at; /* boot time */
    __u64 ipc_objects;
    /* The daemon's. A tier word: in its epoch, the ceiling is no higher from `lowered_ms` on. */
    __u64 fallback;
    __u64 budget_full_at; /* the hooks': boot time at which its record budget is whole again */
    __s64 given_files;    /* its entries in that map: the hooks add, and the daemon takes away */
    __u64 spare[1];
    __u64 gateway;     /* the daemon's: a gateway_word */
    __u64 gate_closed; /* the daemon's: the gate_answer that keeps a pod's gate waiting, or 0 */
};

#define AGENT_LAUNCHED (1U << 0) /* a person chose its first program, so refusing that is no signal */
#define AGENT_SILENT (1U << 1)   /* leaves no records */
#define AGENT_SIMULATED (1U << 2)
#define HOST_HIDES_ARGUMENTS (1U << 3)
#define AGENT_IS_POD (1U << 7)      /* so it may ask names in the cluster's zone */
#define AGENT_AWAITS_ROOT (1U << 8) /* for the daemon: its rules do not follow its container's links yet */
#define AGENT_SHARES_FIRST                                                                                             \
    (1U << 12) /* for the daemon: the places in which it sees the host's files, a bit for each                         \
                */
#define AGENT_SHARES_ALL (15 * AGENT_SHARES_FIRST)
#define HOST_RECORD_FAILS (1U << 16)
#define AGENT_PAST_SHARE (1U << 17) /* the disk is full, and it has used its share of the record's reserve */

/* Written by the daemon alone. */
struct agent_settings {
    __u64 ruleset;
    __u64 seed; /* secret, so that an agent cannot make many targets look like one */
    __u32 flags;
    __u32 storm_targets;
    __u32 storm_within_ms;
    __u32 settle_ms;
    __u64 connects_per_minute[TIER_COUNT];
    __u64 send_per_minute[TIER_COUNT];
    __u64 execs_per_minute[TIER_COUNT];
    union {
        __u64 max_file_read;      /* 0 for no limit, here and below */
        __u64 records_per_minute; /* the host's, for each agent */
    };
    __u32 address_grace_s;              /* the host's */
    __u32 policy_tag;                   /* changes with the policy, so that open connections are judged again */
    __u32 excused[MAX_EXCUSED_TARGETS]; /* targets for which the daemon has already taken a tier */
};

_Static_assert(sizeof(union tier_word) == 8, "one word");
_Static_assert(sizeof(struct standing) == 192, "fixed for good");
_Static_assert(sizeof(struct agent_settings) == 120 + 4 * MAX_EXCUSED_TARGETS, "no holes");

/* The lower of the daemon's ceiling and the hooks' drop. With no branch, of which the verifier would follow each way.
 */
static inline union tier_word tier_in_force(__u64 ceiling_bits, __u64 drop_bits) {
    union tier_word ceiling = {ceiling_bits}, drop = {drop_bits}, taken = {.tier = 3, .lowered_ms = (1ULL << 44) - 1};
    /* Negative only if the epoch is the same and the drop is lower. */
    __s64 above = (__s64)(drop.epoch ^ ceiling.epoch) * 4 + drop.tier - ceiling.tier;

    ceiling.bits ^= (ceiling.bits ^ drop.bits) & taken.bits & (above >> 63);
    return ceiling;
}

/* The ceiling at a boot time, so that a timed promotion ends without the daemon. */
static inline __u64 ceiling_at(const volatile struct standing *standing, __u64 now_ms) {
    union tier_word fallback = {standing->fallback};

    return tier_in_force(standing->ceiling, now_ms >= fallback.lowered_ms ? fallback.bits : 0).bits;
}
