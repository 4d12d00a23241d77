/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Room to read one packet's messages. It is no socket's, since several threads may send on one at once. */

#include "edns_parser.h"
#include "lookup.h"

#define DNS_WINDOW_BYTES 128

struct dns_work {
    __u32 slot;
    __u32 at, end; /* what is left of the payload */
    __u32 used;
    __u32 event;  /* the latest enum dns_event */
    __u32 acting; /* on the last pass; one before it only checks that all is well-formed */
    __u32 refused;
    __u32 is_stream;
    __u32 has_answers;
    __u32 window_at, window_size;               /* the part of the packet that has been copied */
    __u8 window[DNS_WINDOW_BYTES + DNS_STRIDE]; /* the end is never filled: it is for the verifier */
    struct lookup lookup;
    struct dns_parser parser;
    __u32 tail_at; /* where a query goes on after its question */
    struct edns_parser tail;
};

/* Whether the next step would look past the part that has been copied. */
static __always_inline bool dns_window_is_spent(const struct dns_work *work) {
    return lesser(work->at + DNS_STRIDE, work->end) > work->window_at + work->window_size;
}

/* Moves the window to `work->at`. Returns how many bytes the caller must copy into it, less one. */
static __always_inline __u64 dns_window_move(struct dns_work *work) {
    work->window_at = work->at;
    work->window_size = lesser(work->end - work->at, DNS_WINDOW_BYTES);
    /* Less one, since 6.1 learns no bound from a test for zero. */
    __u64 last = work->window_size - 1ULL;
    keep_bounds(last);
    return last;
}

/* Feeds the parser from the window at `work->at`, and moves on. Returns the event. */
int dns_step(struct dns_work *work);

static __always_inline void dns_work_begin(struct dns_work *work, __u32 slot, __u32 at, __u32 end) {
    work->slot = slot;
    work->at = at;
    work->end = end;
    work->window_at = work->window_size = work->refused = 0;
}
