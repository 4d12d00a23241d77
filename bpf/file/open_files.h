/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Remembers that a write to an open file has passed, for as long as nothing changes that could refuse it. */

#include "../core/kernel.h"
#include "../core/maps.h"

#define WRITE_INDEX_BITS 12

/* Returns 1 if a write to this open file, which lies at that place, may go ahead. `stamp` is its write_stamp. */
int judge_open_file(int slot, __u64 file, __u64 stamp, __u64 dentry, __u64 vfsmount);

/* An entry is one word, so that it needs no lock. Files share the places, so an entry can be lost at any time. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[1 << WRITE_INDEX_BITS]);
} known_writes __weak SEC(".maps");

static __always_inline volatile __u64 *known_write_of(__u64 file) {
    __u32 zero = 0;
    __u64 *entries = bpf_map_lookup_elem(&known_writes, &zero);

    return entries ? &entries[file * 0x9e3779b97f4a7c15ULL >> (64 - WRITE_INDEX_BITS)] : 0;
}

/*
 * What a file's entry is while its writes pass: its address, and all that a verdict on it rests on but its path. The
 * agent chooses none of this, and does not know its seed. It must be taken before the verdict, so that a drop between
 * the two voids it. It is made of the words from which the tier comes, since working the tier out costs more.
 */
static __always_inline __u64 write_stamp(__u32 slot, __u64 file) {
    const volatile struct standing *standing = standing_of(slot);
    const volatile struct agent_settings *agent = settings_of(slot);
    const __u64 odd = 0x9e3779b97f4a7c15ULL;

    if (!standing || !agent)
        return file;
    union tier_word ceiling = {standing->ceiling}, fallback = {standing->fallback};
    __u64 learns_until = standing->learns_until, stamp = (agent->ruleset ^ agent->seed) + agent->policy_tag;

    stamp = (stamp * odd + ceiling.bits) * odd + standing->drop;
    if (learns_until || fallback.epoch == ceiling.epoch) {
        __u64 now = bpf_ktime_get_boot_ns();
        __u64 ended = one_if_less(now, learns_until) + 2 * one_if_less(now, fallback.lowered_ms * 1000000ULL);

        stamp = (stamp * odd + standing->signalled_at) * odd + ended;
    }
    /* With the inode, since the next file to be opened often gets the address of the last that was closed. */
    return ((stamp * odd + standing->learns_since) * odd + FIELD(file, file, f_inode, i_ino)) ^ file;
}

static __always_inline void write_passes(__u64 file, __u64 stamp) {
    volatile __u64 *entry = known_write_of(file);

    if (entry)
        *entry = stamp;
}
