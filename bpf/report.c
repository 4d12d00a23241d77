/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "report.h"
#include "buckets.h"
#include "membership.h"
#include "scratch.h"

#define TEXT_LIMIT (2 * MAX_PATH_BYTES)
#define RING_HEADER_BYTES 8
#define WAKE_BYTES (256 << 10)

/* An event is drafted aside, since its length is not known beforehand. */
struct draft {
    __u64 owner;
    __u64 size; /* of the text */
    struct event event;
    char text[TEXT_LIMIT + 2 * MAX_ARGUMENT_BYTES];
};

SCRATCH_POOL(drafts, struct draft);

static __always_inline struct draft *draft_at(__u32 index) {
    return scratch_at(&drafts, index);
}

SUBPROGRAM int draft_claim(__u32 slot) {
    return scratch_claim(&drafts, slot);
}

struct spelling {
    struct climb climb;
    struct draft *draft;
    __u32 limit;
    bool any_root, whole;
};

static long spell_component(__u32 turn, struct spelling *spelling) {
    struct draft *draft = spelling->draft;
    __u64 dentry = 0;
    enum climb_step step = climb_up(&spelling->climb, &dentry);

    if (step == CLIMB_MOUNT)
        return 0;
    spelling->whole = step == CLIMB_ROOT || (step == CLIMB_TOP && spelling->any_root);
    /* A memfd is at the top of its own tree, yet has a name worth showing. */
    if (step == CLIMB_ROOT || step == CLIMB_TOP || (step == CLIMB_OUTSIDE && turn > 0))
        return 1;

    struct qstr name;
    read_kernel(&name, sizeof(name), dentry + bpf_core_field_offset(struct dentry, d_name));
    __u64 at = draft->size, length = name.len & MAX_COMPONENT_BYTES;
    keep_bounds(at);
    if (at >= TEXT_LIMIT || at + length >= spelling->limit)
        return 1;
    read_kernel(&draft->text[at], length, name.name);
    draft->text[at + length] = '/';
    draft->size += length + 1;
    return step != CLIMB_NAME;
}

/* Gives 1 if the path fitted whole. */
SUBPROGRAM int draft_path(__u32 index, __u64 dentry, __u64 vfsmount, bool any_root) {
    struct spelling spelling = {.draft = draft_at(index), .any_root = any_root};

    if (!spelling.draft)
        return 0;
    spelling.limit = spelling.draft->size + MAX_PATH_BYTES;
    climb_start(&spelling.climb, (struct location){dentry, vfsmount});
    bpf_loop(MAX_PATH_DEPTH, spell_component, &spelling, 0);
    return spelling.whole;
}

struct copying {
    struct draft *draft;
    __u64 vector, limit;
    bool whole;
};

static long copy_argument(__u32 index, struct copying *copying) {
    struct draft *draft = copying->draft;
    __u64 argument = 0, at = draft->size;

    bpf_probe_read_user(&argument, sizeof(argument), (const void *)(copying->vector + index * sizeof(argument)));
    copying->whole = !argument;
    keep_bounds(at);
    if (!argument || at >= TEXT_LIMIT + MAX_ARGUMENT_BYTES)
        return 1;
    long size = bpf_probe_read_user_str(&draft->text[at], MAX_ARGUMENT_BYTES, (const void *)argument);
    if (size < 0)
        return 1;
    size += !size; /* 6.1 does not count the NUL of an empty string */
    bool fits = at + size < copying->limit;
    draft->size = fits ? at + size : copying->limit;
    return !fits;
}

/* Read from the caller's memory, since the kernel's copy is out of reach until the exec can no longer be refused. */
SUBPROGRAM int draft_arguments(__u32 index, __u64 vector) {
    struct copying copying = {.draft = draft_at(index), .vector = vector};
    struct draft *draft = copying.draft;

    if (!draft)
        return 0;
    __u64 start = draft->size;
    copying.limit = start + MAX_ARGUMENT_BYTES;
    bpf_loop(MAX_ARGUMENT_BYTES, copy_argument, &copying, 0);
    draft->event.arguments_size = draft->size - start;
    if (!copying.whole)
        draft->event.flags |= EVENT_ARGUMENTS_CUT;
    return 0;
}

/* Half of the ring is shared out evenly; the other half goes to whoever needs it, but never all to one. */
static __always_inline bool within_share(__u64 unread) {
    __u64 half = bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / 2;

    return unread <= half / MAX_AGENTS || unread + bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <= half;
}

/* The ring's shares keep a place for everyone; this keeps the daemon's time and the disk for them too. */
SUBPROGRAM int within_budget(__u32 slot) {
    const struct agent_settings *host = settings_of(HOST_SLOT);
    struct standing *standing = standing_of(slot);
    __u64 per_minute = host ? host->records_per_minute : 0;

    return standing && (!per_minute || tokens_take(&standing->budget_full_at, 1, per_minute));
}

SUBPROGRAM int draft_send(__u32 index, __u64 unread) {
    struct draft *draft = draft_at(index);
    struct standing *standing = draft ? standing_of(draft->event.slot) : 0;

    if (!standing)
        return 0;
    __u64 size = draft->size;
    keep_bounds(size);
    if (size > sizeof(draft->text))
        return 0;
    size += sizeof(struct event);

    __u64 charge = RING_HEADER_BYTES + ((size + 7) & ~7ULL);
    if (draft->event.signal == SIGNAL_NONE && !within_share(unread + charge))
        return 0;
    draft->event.ring_written = __sync_fetch_and_add(&standing->ring_written, charge) + charge;
    /* The daemon reads in batches. What may demote, or is about to fill a share, should not wait for the next. */
    bool urgent =
        (draft->event.flags & (EVENT_BLAMABLE | EVENT_RESETS)) || unread / WAKE_BYTES != (unread + charge) / WAKE_BYTES;
    if (bpf_ringbuf_output(&ring, &draft->event, size, urgent ? BPF_RB_FORCE_WAKEUP : 0) == 0)
        return 1;
    __sync_fetch_and_sub(&standing->ring_written, charge);
    return 0;
}

static __always_inline void draft_program(struct draft *draft, __u32 index, const struct decision *decision) {
    __u64 task = bpf_get_current_task();

    if ((decision->flags & DECISION_NO_TASK) ||
        ((decision->flags & DECISION_ANY_TASK) &&
         agent_of_cgroup(POINTER(task_struct, task, cgroups, dfl_cgrp)) != (int)decision->slot)) {
        draft->event.flags |= EVENT_NO_TASK;
        return;
    }
    struct location program = location_of_file(POINTER(task_struct, task, mm, exe_file));
    draft->event.pid = FIELD(task_struct, task, tgid);
    if (decision->action == ACTION_EXEC)
        draft->event.parent_pid = FIELD(task_struct, task, real_parent, tgid);
    if (!program.dentry || !draft_path(index, program.dentry, program.vfsmount, false))
        draft->event.flags |= EVENT_PROGRAM_CUT;
    draft->event.program_size = draft->size - draft->event.target_size;
}

SUBPROGRAM int report(const struct event *event, const struct decision *decision) {
    if (!event || !decision)
        return 0;
    struct standing *standing = standing_of(decision->slot);
    const struct agent_settings *agent = settings_of(decision->slot);
    if (!standing || !agent)
        return 0;
    if (agent->flags & AGENT_SILENT)
        return 1;
    const struct agent_settings *host = settings_of(HOST_SLOT);
    if (!host || ((host->flags & HOST_RECORD_FAILS) && reason_allows(event->reason)))
        return 0;

    __s64 unread = standing->ring_written - standing->ring_read;
    if (unread < 0)
        unread = 0;
    /* Drops may exceed both, since an agent can fall only twice. So may one other signal, which raises the alert. */
    if (event->dropped_to == TIER_NONE && !(within_share(unread + sizeof(*event)) && within_budget(decision->slot))) {
        if (event->signal == SIGNAL_NONE || standing->overdrawn == standing->ring_read + 1)
            return 0;
        standing->overdrawn = standing->ring_read + 1;
    }
    int index = draft_claim(decision->slot);
    struct draft *draft = draft_at(index);
    if (!draft)
        return 0;

    draft->event = *event;
    draft->size = 0;
    if (decision->target_kind == TARGET_IS_PATH &&
        !draft_path(index, decision->file.dentry, decision->file.vfsmount, decision->flags & DECISION_ANY_ROOT))
        draft->event.flags |= EVENT_TARGET_CUT;
    draft->event.target_size = draft->size;
    draft_program(draft, index, decision);

    __u64 at = draft->size;
    keep_bounds(at);
    if (decision->action == ACTION_EXEC && decision->text) {
        draft_arguments(index, decision->text);
    } else if (at <= TEXT_LIMIT) {
        read_kernel(&draft->text[at], decision->text_size, decision->text);
        draft->size += decision->text_size;
    }
    int sent = draft_send(index, unread);
    scratch_release(draft);
    return sent;
}
