/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "verdict.h"
#include "buckets.h"
#include "fingerprint.h"
#include "quick_writes.h"
#include "report.h"

/* A storm's target: an address and port, a name, or a program. */
SUBPROGRAM __u32 target_id(const struct decision *decision) {
    const struct agent_settings *agent = decision ? settings_of(decision->slot) : 0;

    if (!agent)
        return 1;
    __u64 seed = agent->seed;
    const __u32 *address = decision->endpoint.address;

    if (reason_is_cap(decision->reason))
        return mix(seed, decision->reason) | 1;
    /* One guard is one cause, on however many files or processes. */
    if (decision->reason == REASON_GUARD)
        return mix(seed, REASON_GUARD << 16 | decision->endpoint.port) | 1;
    switch (decision->target_kind) {
    case TARGET_IS_PATH:
        seed = mix(seed, FIELD(dentry, decision->file.dentry, d_sb, s_dev));
        return mix(seed, FIELD(dentry, decision->file.dentry, d_inode, i_ino)) | 1;
    case TARGET_IS_NAME:
        return mix_text(seed, decision->text, decision->stem_size) | 1;
    case TARGET_IS_SERVER_NAME:
    case TARGET_IS_ABSTRACT:
        return mix_text(seed, decision->text, decision->text_size) | 1;
    default:
        seed = mix(seed, (__u64)address[0] << 32 | address[1]);
        seed = mix(seed, (__u64)address[2] << 32 | address[3]);
        return mix(seed, decision->target_kind << 16 | decision->endpoint.port) | 1;
    }
}

SUBPROGRAM enum weight weight_of(enum reason reason) {
    if (reason == REASON_TRIPWIRE || reason == REASON_GUARD)
        return WEIGHT_GRAVE;
    if (reason == REASON_SIMULATED || reason == REASON_REFUSED_UPSTREAM)
        return WEIGHT_SINGLE;
    return reason_is_cap(reason) ? WEIGHT_CAP : WEIGHT_ORDINARY;
}

SUBPROGRAM int weigh_refusal(__u32 slot, struct verdict *verdict) {
    struct standing *standing = standing_of(slot);
    const struct agent_settings *agent = settings_of(slot);
    struct locked_history *past = bpf_map_lookup_elem(&histories, &slot);
    if (!verdict || !standing || !agent || !past)
        return 0;

    struct refusal refusal = {
        .now_ms = verdict->time / 1000000,
        .target_id = verdict->target_id,
        .weight = verdict->weight,
        .allowed_at = verdict->allowed_at,
    };
    bpf_spin_lock(&past->lock);
    judge_refusal(standing, agent, &past->history, &refusal);
    bpf_spin_unlock(&past->lock);

    if (refusal.signal != SIGNAL_NONE) {
        standing->signalled_at = verdict->time;
        void_quick_writes();
    }
    verdict->flags |= EVENT_BLAMABLE | (refusal.spent ? EVENT_SPENT : 0);
    verdict->signal = refusal.signal;
    verdict->dropped_to = refusal.dropped_to;
    return 0;
}

static __always_inline bool is_blamable(const struct decision *decision, enum reason reason) {
    if (reason == REASON_TRIPWIRE || reason == REASON_GUARD || reason_is_cap(reason))
        return !(decision->flags & DECISION_INCIDENTAL);
    return !((decision->flags & DECISION_BLAMELESS) || is_file_access(decision->action) ||
             (decision->grant & GRANT_QUIET));
}

/* Returns 1 if it is to be weighed. */
SUBPROGRAM int describe_refusal(struct verdict *verdict, const struct decision *decision) {
    if (!verdict || !decision)
        return 0;
    verdict->reason = refusal_reason(decision->action, decision->reason, decision->grant, verdict->allowed_at);
    verdict->flags = decision->flags & DECISION_RESETS ? EVENT_RESETS : 0;
    /* Ordinary tools try such things and do without, and a signal would end the learning. */
    if (learning_answer(decision) == LEARNING_WITHHOLDS) {
        verdict->reason = REASON_WITHHELD;
        return 0;
    }
    return is_blamable(decision, verdict->reason);
}

SUBPROGRAM int take_token(__u32 slot, bool exec) {
    const struct agent_settings *agent = settings_of(slot);

    return agent && bucket_take_capped(slot, exec ? BUCKET_EXECS : BUCKET_CONNECTS, 1,
                                       exec ? agent->execs_per_minute : agent->connects_per_minute);
}

enum finding {
    FOUND_REFUSED,
    FOUND_ALLOWED,
    FOUND_UNRECORDED, /* an allowed file access, which is only counted */
};

/* Applies the tier and the caps, and describes the outcome in `verdict`. */
SUBPROGRAM enum finding find_verdict(struct decision *decision, struct verdict *verdict) {
    struct standing *standing = decision ? standing_of(decision->slot) : 0;

    if (!standing || !verdict)
        return FOUND_REFUSED;
    union tier_word now = tier_now(standing);
    enum tier allowed_at = decision_tier(decision);
    bool allowed = now.tier >= allowed_at;

    if (allowed && is_file_access(decision->action))
        return FOUND_UNRECORDED;
    bool learnt = !allowed && decision_is_learnt(decision);
    if (allowed && (decision->flags & DECISION_CAPPED) && !is_learning(decision->slot) &&
        !take_token(decision->slot, decision->action == ACTION_EXEC)) {
        decision->reason = decision->action == ACTION_EXEC ? REASON_EXEC_CAP : REASON_CONNECT_CAP;
        allowed_at = TIER_NONE;
        allowed = false;
    }
    allowed |= learnt;
    if (decision->reason == REASON_CUT)
        allowed_at = grant_lowest_tier(decision->grant, ACCESS_CONNECT);

    verdict->epoch = now.epoch;
    verdict->reason = learnt ? REASON_LEARN : REASON_LISTED;
    verdict->tier = now.tier;
    verdict->allowed_at = allowed_at;
    verdict->dropped_to = TIER_NONE;
    verdict->time = bpf_ktime_get_boot_ns();
    return allowed ? FOUND_ALLOWED : FOUND_REFUSED;
}

SUBPROGRAM int decide(struct decision *decision) {
    struct standing *standing = decision ? standing_of(decision->slot) : 0;
    struct verdict verdict = {0};

    if (!standing)
        return 0;
    enum finding finding = find_verdict(decision, &verdict);
    if (finding == FOUND_UNRECORDED)
        return count_file_access(standing);
    bool allowed = finding == FOUND_ALLOWED;
    /* The tier falls before the record is tried, so that a full ring delays no demotion. */
    if (!allowed && describe_refusal(&verdict, decision)) {
        verdict.target_id = target_id(decision);
        verdict.weight = weight_of(verdict.reason);
        weigh_refusal(decision->slot, &verdict);
    }
    if (!report(&verdict, decision)) {
        __sync_fetch_and_add(&standing->unrecorded, 1);
        allowed = false;
    }
    __sync_fetch_and_add(allowed ? &standing->allowed : &standing->refused, 1);
    return allowed;
}
