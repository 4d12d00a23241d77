/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The daemon runs this for each request that comes through the gateway, so that requests share the agent's caps, its
 * storms and its drop with every hook. It is attached to nothing. It is a packet program because on Linux 6.1 a
 * `syscall` program cannot take a lock.
 */

#include "agentmon/gateway.h"
#include "buckets.h"
#include "fingerprint.h"
#include "report.h"

/* Unlike a packet, a request may be larger than the whole bucket, so it must not overdraw. */
static __always_inline bool bytes_fit(__u32 slot, __u64 bytes, __u64 per_minute) {
    const struct traffic *traffic = traffic_of(slot);
    __u64 now = bpf_ktime_get_boot_ns();

    if (!traffic || !per_minute)
        return false;
    __u64 full_at = traffic->epoch == tier_of(slot).epoch ? traffic->full_at[BUCKET_BYTES] : 0;
    return (full_at > now ? full_at - now : 0) + bytes * MINUTE_NS / per_minute <= MINUTE_NS;
}

/* Returns the cap that it passes, or REASON_LISTED. */
SUBPROGRAM int pay_for_request(__u32 slot, __u64 bytes) {
    const struct agent_settings *agent = settings_of(slot);
    __u64 per_minute = agent ? cap_at(agent->send_per_minute, tier_of(slot).tier) : 0;

    if (!bytes_fit(slot, bytes, per_minute))
        return REASON_SEND_CAP;
    if (!take_token(slot, false))
        return REASON_CONNECT_CAP;
    bucket_take(slot, tier_of(slot).epoch, BUCKET_BYTES, bytes, per_minute);
    return REASON_LISTED;
}

static __always_inline void weigh_event(struct event *event) {
    struct verdict verdict = {
        .time = event->time, .target_id = event->target_id, .allowed_at = event->allowed_at, .dropped_to = TIER_NONE};

    verdict.weight = weight_of(event->reason);
    weigh_refusal(event->slot, &verdict);
    event->flags |= verdict.flags;
    event->signal = verdict.signal;
    event->dropped_to = verdict.dropped_to;
}

SUBPROGRAM int weigh_request(struct request_weighing *request) {
    if (!request)
        return 0;
    struct event *event = &request->event;
    __u32 slot = event->slot;
    struct standing *standing = standing_of(slot);
    const struct agent_settings *agent = settings_of(slot), *host = settings_of(HOST_SLOT);
    if (!standing || !agent || !host)
        return 0;
    union tier_word now = tier_now(standing);
    bool recordable = !(host->flags & HOST_RECORD_FAILS) && within_budget(slot);

    event->time = bpf_ktime_get_boot_ns();
    event->epoch = now.epoch;
    event->tier = now.tier;
    event->dropped_to = TIER_NONE;
    /* It may have fallen since the daemon looked. */
    if (event->reason == REASON_LISTED && now.tier < event->allowed_at)
        event->reason = REASON_TIER_TOO_LOW;
    if (event->reason == REASON_LISTED && recordable && (request->flags & REQUEST_CAPPED) && !is_learning(slot))
        event->reason = pay_for_request(slot, request->bytes);
    if (reason_is_cap(event->reason)) {
        event->allowed_at = TIER_NONE;
        event->target_id = mix(agent->seed, event->reason) | 1;
    }
    if (event->reason != REASON_LISTED && !(request->flags & REQUEST_BLAMELESS) && !is_learning(slot))
        weigh_event(event);

    /* The daemon hears of a signal either way, so only a drop may take more of a full disk. */
    if (!recordable &&
        (event->signal == SIGNAL_NONE || ((agent->flags & AGENT_PAST_SHARE) && event->dropped_to == TIER_NONE))) {
        request->flags |= REQUEST_UNRECORDED;
        __sync_fetch_and_add(&standing->unrecorded, 1);
    }
    if (event->reason != REASON_LISTED || !recordable)
        __sync_fetch_and_add(&standing->refused, 1);
    else if (!(request->flags & REQUEST_WAITS))
        __sync_fetch_and_add(&standing->allowed, 1);
    return 1;
}

SEC("tc")
int judge_request(struct __sk_buff *buffer) {
    struct request_weighing request;

    return bpf_skb_load_bytes(buffer, 0, &request, sizeof(request)) == 0 && weigh_request(&request) &&
           bpf_skb_store_bytes(buffer, 0, &request, sizeof(request), 0) == 0;
}
