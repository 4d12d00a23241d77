/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the kernel does for the gateway: it leads agents to their listeners, weighs requests, and guards credentials. */

#include "agentmon/event.h"

/*
 * An agent connects to a port of 127.0.0.1 that never changes, and the kernel sends it on to wherever its listener is
 * now. Nothing is bound to the first port, so nothing can take it while the daemon is away.
 */
union gateway_word {
    __u64 bits; /* 0 if the agent has no routes */
    struct {
        __u16 named_port;
        __u16 real_port; /* 0 while it has no listener */
    };
};

/* The values of the map `own_sockets`. */
#define MARK_GATEWAY(slot) (2 + (slot))

#define REQUEST_CAPPED (1U << 0)     /* takes one from connectsPerMinute, and its bytes from sendPerMinute */
#define REQUEST_BLAMELESS (1U << 1)  /* refusing it is no signal */
#define REQUEST_WAITS (1U << 2)      /* for a person: it is counted only when it is answered */
#define REQUEST_UNRECORDED (1U << 3) /* set by the kernel: it is refused, and has no place in the record */

/* Travels as a packet, there and back. */
struct request_weighing {
    __u8 link_header[16];
    /* The daemon gives `slot`, `reason`, `allowed_at` and `target_id`. The kernel may change the reason. */
    struct event event;
    __u64 bytes;
    __u32 flags;
    __u32 unused;
};

_Static_assert(sizeof(struct request_weighing) == 112, "no holes");

#define MAX_CREDENTIAL_KEYS 4096

enum credential_key_kind {
    CREDENTIAL_FILE,      /* under any name */
    CREDENTIAL_DIRECTORY, /* spares the files of other directories the next lookup */
    CREDENTIAL_ENTRY,     /* a name in that directory, whichever file has it */
    CREDENTIAL_APPROACH,  /* a directory or a link on the way there */
};

struct credential_key {
    __u64 device, number;
    /*
     * Numbers repeat across the layers of an overlay. So a name adds its fingerprint, and a file the address
     * of its inode, which lasts at least as long as the daemon holds it open.
     */
    __u64 detail;
    __u32 generation;
    __u32 kind;
};

/* What the daemon passes to the program that makes the keys of a file. */
struct credential_request {
    __u32 fd;
    __u32 stamp; /* the keys' value */
    __u32 is_approach;
};
