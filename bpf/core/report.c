/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "report.h"
#include "buckets.h"
#include "membership.h"

#define RING_HEADER_BYTES 8
#define WAKE_BYTES (256 << 10)

static long spell_component(__u32 turn, struct draft **state) {
    struct draft *draft = *state;
    struct spelling *spelling = &draft->spelling;
    __u64 dentry = 0;
    enum path_walk_step step = path_walk_up(&spelling->path_walk, &dentry);

    if (step == PATH_WALK_MOUNT)
        return 0;
    spelling->whole = step == PATH_WALK_ROOT || (step == PATH_WALK_TOP && spelling->any_root);
    /* A memfd is at the top of its own tree, yet has a name worth showing. */
    if (step == PATH_WALK_ROOT || step == PATH_WALK_TOP || (step == PATH_WALK_OUTSIDE && turn > 0))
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
    return step != PATH_WALK_NAME;
}

SUBPROGRAM int draft_path(struct draft *draft, __u64 dentry, __u64 vfsmount, bool any_root) {
    if (!draft)
        return 0;
    draft->spelling.any_root = any_root;
    draft->spelling.whole = false;
    draft->spelling.limit = draft->size + MAX_PATH_BYTES;
    path_walk_start(&draft->spelling.path_walk, (struct location){dentry, vfsmount});
    bpf_loop(MAX_PATH_DEPTH, spell_component, &draft, 0);
    return draft->spelling.whole;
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
    /* Either size reaches past the limit, and the verifier sees that neither reaches past the draft. */
    long size = at < TEXT_LIMIT + MAX_ARGUMENT_BYTES / 2
                    ? bpf_probe_read_user_str(&draft->text[at], MAX_ARGUMENT_BYTES, (const void *)argument)
                    : bpf_probe_read_user_str(&draft->text[at], MAX_ARGUMENT_BYTES / 2, (const void *)argument);
    if (size < 0)
        return 1;
    size += !size; /* 6.1 does not count the NUL of an empty string */
    bool fits = at + size < copying->limit;
    draft->size = fits ? at + size : copying->limit;
    return !fits;
}

/* Read from the caller's memory, since the kernel's copy is out of reach until the exec can no longer be refused. */
SUBPROGRAM int draft_arguments(struct draft *draft, __u64 vector) {
    struct copying copying = {.draft = draft, .vector = vector};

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
    const struct agent_settings *host = settings_of(HOST_SLOT), *agent = settings_of(slot);
    struct standing *standing = standing_of(slot);
    __u64 per_minute = host ? host->records_per_minute : 0;

    if (!standing || !agent || (agent->flags & AGENT_PAST_SHARE))
        return 0;
    return !per_minute || tokens_take(&standing->budget_full_at, 1, per_minute);
}

static __always_inline __u64 unread_bytes(const struct standing *standing) {
    __s64 unread = (__s64)(standing->ring_written - standing->ring_read);

    return unread < 0 ? 0 : unread;
}

SUBPROGRAM int draft_send(struct draft *draft) {
    struct standing *standing = draft ? standing_of(draft->event.slot) : 0;

    if (!standing)
        return 0;
    __u64 size = draft->size, unread = unread_bytes(standing);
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

SUBPROGRAM enum admission report_admit(__u32 slot, const struct verdict *verdict) {
    struct standing *standing = standing_of(slot);
    const struct agent_settings *agent = settings_of(slot);
    if (!verdict || !standing || !agent)
        return ADMISSION_REFUSED;
    if (agent->flags & AGENT_SILENT)
        return ADMISSION_NEEDLESS;
    const struct agent_settings *host = settings_of(HOST_SLOT);
    if (!host || ((host->flags & HOST_RECORD_FAILS) && reason_allows(verdict->reason)))
        return ADMISSION_REFUSED;

    /* Drops may exceed both, since an agent can fall only twice. So may one other signal, which raises the alert. */
    if (verdict->dropped_to == TIER_NONE &&
        !(within_share(unread_bytes(standing) + sizeof(struct event)) && within_budget(slot))) {
        if (verdict->signal == SIGNAL_NONE || standing->overdrawn == standing->ring_read + 1)
            return ADMISSION_REFUSED;
        /* The ring empties, but a full disk does not, so there it may do so only once. */
        if (standing->overdrawn && (agent->flags & AGENT_PAST_SHARE))
            return ADMISSION_REFUSED;
        standing->overdrawn = standing->ring_read + 1;
    }
    return ADMISSION_GRANTED;
}

SUBPROGRAM int draft_event(struct draft *draft, const struct verdict *verdict, const struct decision *decision) {
    const struct standing *standing = decision ? standing_of(decision->slot) : 0;

    if (!draft || !verdict || !standing)
        return 0;
    draft->size = 0;
    draft->event = (struct event){
        .header_size = sizeof(struct event),
        .slot = decision->slot,
        .time = verdict->time,
        .serial = standing->serial,
        .target_id = verdict->target_id,
        .epoch = verdict->epoch,
        .action = decision->action,
        .reason = verdict->reason,
        .tier = verdict->tier,
        .allowed_at = verdict->allowed_at,
        .signal = verdict->signal,
        .dropped_to = verdict->dropped_to,
        .endpoint = decision->endpoint,
        .target_kind = decision->target_kind,
        .flags = verdict->flags,
        .name_size = decision->text_size,
        .stem_size = decision->stem_size,
    };
    return 0;
}

/* Returns the running program's file, or 0. */
SUBPROGRAM __u64 draft_task(struct draft *draft, const struct decision *decision) {
    __u64 task = bpf_get_current_task();

    if (!draft || !decision)
        return 0;
    if ((decision->flags & DECISION_NO_TASK) ||
        ((decision->flags & DECISION_ANY_TASK) &&
         agent_of_cgroup(POINTER(task_struct, task, cgroups, dfl_cgrp)) != (int)decision->slot)) {
        draft->event.flags |= EVENT_NO_TASK;
        return 0;
    }
    draft->event.pid = FIELD(task_struct, task, tgid);
    if (decision->action == ACTION_EXEC)
        draft->event.parent_pid = FIELD(task_struct, task, real_parent, tgid);
    __u64 program = POINTER(task_struct, task, mm, exe_file);
    if (!program)
        draft->event.flags |= EVENT_PROGRAM_CUT;
    return program;
}

SUBPROGRAM int draft_name(struct draft *draft, const struct decision *decision) {
    if (!draft || !decision)
        return 0;
    __u64 at = draft->size;
    keep_bounds(at);
    if (at > TEXT_LIMIT)
        return 0;
    read_kernel(&draft->text[at], decision->text_size, decision->text);
    draft->size += decision->text_size;
    return 0;
}
