/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Puts events in the ring. */

#include "scratch.h"
#include "verdict.h"

#define TEXT_LIMIT (2 * MAX_PATH_BYTES)

struct spelling {
    struct path_walk path_walk;
    __u32 limit;
    bool any_root, whole;
};

/* An event is drafted aside, since its length is not known beforehand. */
struct draft {
    struct spelling spelling; /* of the path that is being added */
    __u64 size;               /* of the text */
    struct event event;
    char text[TEXT_LIMIT + MAX_ARGUMENT_BYTES + MAX_ARGUMENT_BYTES / 2];
};

enum admission {
    ADMISSION_REFUSED,
    ADMISSION_NEEDLESS, /* the agent leaves no records */
    ADMISSION_GRANTED,
};

/* Takes one from the agent's record budget. Returns 0 if that is spent. */
int within_budget(__u32 slot);

/* The steps of `report`. */
enum admission report_admit(__u32 slot, const struct verdict *verdict);
int draft_event(struct draft *draft, const struct verdict *verdict, const struct decision *decision);
int draft_path(struct draft *draft, __u64 dentry, __u64 vfsmount, bool any_root); /* 1 if it fitted whole */
__u64 draft_task(struct draft *draft, const struct decision *decision);
int draft_arguments(struct draft *draft, __u64 vector);
int draft_name(struct draft *draft, const struct decision *decision);
int draft_send(struct draft *draft);

static __always_inline void draft_texts(struct draft *draft, const struct decision *decision) {
    if (decision->target_kind == TARGET_IS_PATH &&
        !draft_path(draft, decision->file.dentry, decision->file.vfsmount, decision->flags & DECISION_ANY_ROOT))
        draft->event.flags |= EVENT_TARGET_CUT;
    draft->event.target_size = draft->size;

    __u64 file = draft_task(draft, decision);
    if (file) {
        struct location program = location_of_file(file);

        if (!draft_path(draft, program.dentry, program.vfsmount, false))
            draft->event.flags |= EVENT_PROGRAM_CUT;
    }
    draft->event.program_size = draft->size - draft->event.target_size;
    if (decision->action == ACTION_EXEC && decision->text)
        draft_arguments(draft, decision->text);
    else
        draft_name(draft, decision);
}

/*
 * Puts an event in the ring, with the names of the target and the program. Returns 0 if there was no room. It
 * is inline to save its caller a frame of the stack.
 */
static __always_inline int report(const struct verdict *verdict, const struct decision *decision) {
    enum admission admission = report_admit(decision->slot, verdict);

    if (admission != ADMISSION_GRANTED)
        return admission == ADMISSION_NEEDLESS;
    __u32 buffer = scratch_claim(decision->slot);
    struct draft *draft = scratch_as(struct draft, buffer);
    int sent = 0;

    if (draft) {
        draft_event(draft, verdict, decision);
        draft_texts(draft, decision);
        sent = draft_send(draft);
    }
    scratch_release(buffer);
    return sent;
}
