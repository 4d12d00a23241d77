/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Token buckets that hold one minute. */

#include "maps.h"

#define MINUTE_NS 60000000000ULL

/* A packet cannot be split, so the last one may overdraw; the debt is repaid before anything else passes. */
static __always_inline int tokens_take(__u64 *full_at, __u64 amount, __u64 per_minute) {
    __u64 now = bpf_ktime_get_boot_ns(), then = *(volatile __u64 *)full_at;

    if (then < now)
        __sync_val_compare_and_swap(full_at, then, now);
    else if (then - now + MINUTE_NS / per_minute > MINUTE_NS)
        return 0;
    __sync_fetch_and_add(full_at, amount * MINUTE_NS / per_minute);
    return 1;
}

static __always_inline int bucket_take(__u32 slot, __u64 epoch, enum bucket bucket, __u64 amount, __u64 per_minute) {
    struct traffic *traffic = traffic_of(slot);

    if (!traffic || !per_minute)
        return 0;
    if (traffic->epoch != epoch) {
        traffic->epoch = epoch;
        __builtin_memset(traffic->full_at, 0, sizeof(traffic->full_at));
    }
    return tokens_take(&traffic->full_at[bucket], amount, per_minute);
}

static __always_inline __u64 cap_at(const __u64 caps[static TIER_COUNT], __u64 tier) {
    keep_bounds(tier);
    return tier < TIER_COUNT ? caps[tier] : 0;
}

/* Under the cap of the tier in force. */
static __always_inline int bucket_take_capped(__u32 slot, enum bucket bucket, __u64 amount,
                                              const __u64 caps[static TIER_COUNT]) {
    union tier_word now = tier_of(slot);

    return bucket_take(slot, now.epoch, bucket, amount, cap_at(caps, now.tier));
}
