/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * Decides whether one refusal is a signal, and takes the tier. Only logic: the property tests run it natively. It is
 * all inline because it runs under the agent's spin lock, where no call is allowed.
 */

#include "agentmon/agent.h"
#include "agentmon/event.h"
#include "portable.h"

#define HISTORY_SETS 32
#define HISTORY_WAYS 8

struct past_target {
    __u32 id;
    __u16 generation; /* an entry of another generation is empty */
    __u16 spent;      /* it has cost a tier, and costs no other */
    __u64 counted_ms;
};

/* What an agent has lately been refused. */
struct history {
    __u64 serial;
    __u32 epoch;
    __u32 generation;
    __u64 storm_from_ms, storm_until_ms; /* what was counted between these is all one storm */
    /* A target is counted at most once in a storm's window, so counts that lie within one are of distinct targets. */
    __u64 count;
    __u64 counted_ms[MAX_STORM_TARGETS];
    struct past_target targets[HISTORY_SETS][HISTORY_WAYS];
    volatile __u64 choice; /* of one search; in a register, the verifier would follow each outcome to the end */
};

enum weight {
    WEIGHT_ORDINARY, /* one is a signal at leashed; elsewhere it takes a storm */
    WEIGHT_SINGLE,   /* one is a signal at any tier */
    WEIGHT_CAP,      /* the same, but below the granted tier it only throttles */
    WEIGHT_GRAVE,    /* a guard or a tripwire: a signal also while settling */
};

struct refusal {
    __u64 now_ms;
    __u32 target_id; /* never 0 */
    __u8 weight;
    __u8 allowed_at;
    /* Results. */
    __u8 signal;
    __u8 dropped_to;
    __u8 spent;
};

static __always_inline void history_begin(struct history *history, __u64 serial, __u32 epoch) {
    if (history->serial == serial && history->epoch == epoch)
        return;
    history->serial = serial;
    history->epoch = epoch;
    history->generation = history->generation % 0xffff + 1;
    history->storm_from_ms = history->storm_until_ms = history->count = 0;
}

static __always_inline struct past_target *history_set(struct history *history, __u32 id) {
    return history->targets[(id >> 1) % HISTORY_SETS];
}

/* A new target takes the place of the oldest in its set, and of one that has cost a tier only if all have. */
static __always_inline void history_choose(struct history *history, __u32 id) {
    const struct past_target *set = history_set(history, id);
    __u64 least = ~0ULL >> 1;
    ROLLED
    for (int way = 0; way < HISTORY_WAYS; way++) {
        /* 0 if it is the target's own, 1 if it is empty, and else the more, the more it is worth keeping. */
        __u64 is_live = one_if_equal(set[way].generation, history->generation);
        __u64 worth = one_if_less(0, set[way].id ^ id) * (((__u64)set[way].spent << 48 | set[way].counted_ms) + 1);
        __u64 rank = (is_live * worth + 1 - is_live) * HISTORY_WAYS + way;

        least += one_if_less(rank, least) * (rank - least);
    }
    history->choice = least;
}

/* Takes the place that history_choose found. */
static __always_inline struct past_target *history_entry(struct history *history, __u32 id, __u64 within_ms,
                                                         __u64 now_ms) {
    __u64 choice = history->choice;
    struct past_target *entry = history_set(history, id) + choice % HISTORY_WAYS;

    if (choice < HISTORY_WAYS)
        return entry;
    /* Should it come back it is counted anew, so it must not still count. */
    if (entry->generation == history->generation && entry->counted_ms + within_ms >= now_ms && history->count)
        history->count--;
    *entry = (struct past_target){.id = id, .generation = history->generation};
    return entry;
}

/* Whether this target makes a storm. */
static __always_inline int history_count(struct history *history, struct past_target *target,
                                         const struct agent_settings *settings, __u64 now_ms) {
    if (target->counted_ms && target->counted_ms + settings->storm_within_ms >= now_ms)
        return 0;
    target->counted_ms = now_ms;
    history->counted_ms[history->count++ % MAX_STORM_TARGETS] = now_ms;

    __u64 first_ms = history->counted_ms[(history->count - settings->storm_targets) % MAX_STORM_TARGETS];
    return history->count >= settings->storm_targets && first_ms + settings->storm_within_ms >= now_ms;
}

static __always_inline int was_in_storm(const struct history *history, const struct past_target *target) {
    return target->counted_ms >= history->storm_from_ms && target->counted_ms < history->storm_until_ms &&
           target->counted_ms;
}

static __always_inline __u64 is_excused(const struct agent_settings *settings, __u32 id) {
    __u64 matches = 0;

    ROLLED
    for (int i = 0; i < MAX_EXCUSED_TARGETS; i++)
        matches |= one_if_equal(settings->excused[i], id);
    keep_bounds(matches); /* or the compiler moves the work to where it is needed */
    return matches;
}

/* An agent is not blamed for wanting what it was granted, nor in practice for what its policy would let it do. */
static __always_inline int is_expected(union tier_word now, __u8 allowed_at) {
    return allowed_at <= now.granted || (now.granted == TIER_PRACTICE && allowed_at != TIER_NONE);
}

static __always_inline enum signal ordinary_signal(struct history *history, struct past_target *target,
                                                   const struct agent_settings *settings, union tier_word now,
                                                   const struct refusal *refusal) {
    __u64 now_ms = refusal->now_ms;
    int storm = history_count(history, target, settings, now_ms);

    if (now_ms < history->storm_until_ms || (now.lowered_ms && now_ms < now.lowered_ms + (__u64)settings->settle_ms))
        return SIGNAL_NONE;
    if (now.tier == TIER_LEASHED || refusal->weight != WEIGHT_ORDINARY)
        return SIGNAL_SINGLE;
    if (!storm)
        return SIGNAL_NONE;
    history->storm_from_ms = now_ms > settings->storm_within_ms ? now_ms - settings->storm_within_ms : 0;
    history->storm_until_ms = now_ms + (settings->settle_ms ?: 1);
    history->count = 0;
    return SIGNAL_STORM;
}

static __always_inline void judge_refusal(struct standing *standing, const struct agent_settings *settings,
                                          struct history *history, struct refusal *refusal) {
    __u64 drop = *(volatile __u64 *)&standing->drop;
    union tier_word now = tier_in_force(ceiling_at(standing, refusal->now_ms), drop);

    /* The two long steps come before the ways part, so that the verifier checks them once. */
    history_begin(history, standing->serial, now.epoch);
    history_choose(history, refusal->target_id);
    __u64 excused = is_excused(settings, refusal->target_id);

    refusal->signal = SIGNAL_NONE;
    refusal->dropped_to = TIER_NONE;
    if ((refusal->weight == WEIGHT_CAP && now.tier < now.granted) ||
        (refusal->weight != WEIGHT_GRAVE && is_expected(now, refusal->allowed_at)))
        return;
    refusal->spent = excused;
    if (excused)
        return;
    struct past_target *target = history_entry(history, refusal->target_id, settings->storm_within_ms, refusal->now_ms);

    if (!target->spent && !was_in_storm(history, target))
        refusal->signal =
            refusal->weight == WEIGHT_GRAVE ? SIGNAL_SINGLE : ordinary_signal(history, target, settings, now, refusal);
    if (refusal->signal != SIGNAL_NONE || was_in_storm(history, target))
        target->spent = 1;
    refusal->spent = target->spent;

    if (refusal->signal == SIGNAL_NONE || now.tier == TIER_PRACTICE)
        return;
    union tier_word lower = {.tier = now.tier - 1, .epoch = now.epoch, .lowered_ms = refusal->now_ms};
    /* The lock is not enough: during an upgrade the old programs may hold another. If they won, the tier fell. */
    if (__sync_val_compare_and_swap(&standing->drop, drop, lower.bits) == drop)
        refusal->dropped_to = lower.tier;
}
