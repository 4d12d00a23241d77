/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Room to read one packet's messages. It is no socket's, since several threads may send on one at once. */

#include "lookup.h"
#include "scratch.h"

#define DNS_WINDOW_BYTES 128

struct dns_work {
    __u64 owner;
    __u32 slot;
    __u32 at, end; /* what is left of the payload */
    __u32 used;
    __u32 event;  /* the latest enum dns_event */
    __u32 acting; /* on the second pass; the first only checks that all is well-formed */
    __u32 refused;
    __u32 is_stream;
    __u32 window_at, window_size; /* the part of the packet that has been copied */
    __u8 window[DNS_WINDOW_BYTES];
    struct lookup lookup;
    struct dns_parser parser;
};

SCRATCH_POOL(dns_works __weak, struct dns_work);

/* Gives the index of a buffer, or -1. */
int dns_work_claim(__u32 slot);

/* Feeds the parser the byte at `work->at`, and moves on. Gives the event. */
int dns_step(struct dns_work *work, __u8 byte);
