/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What hooks put in the ring. Events wait there across upgrades: numbers are never reused, and fields never move. */

#include "agentmon/endpoint.h"
#include "agentmon/limits.h"

enum action {
    ACTION_CONNECT = 1,
    ACTION_EXEC,
    ACTION_READ,
    ACTION_WRITE,
    ACTION_GUARD,
    ACTION_RESOLVE,
    ACTION_LISTEN,
    ACTION_MAP,     /* a file, as code */
    ACTION_REQUEST, /* through the gateway; never in the ring */
};

enum reason {
    REASON_LISTED, /* allows */
    REASON_UNLISTED,
    REASON_TIER_TOO_LOW,
    REASON_NEVER,
    REASON_TRIPWIRE,
    REASON_QUIET,
    REASON_PROTECTED_BELOW,
    REASON_OUTSIDE_ROOT,
    REASON_PATH_TOO_DEEP,
    REASON_UNSUPPORTED_PROTOCOL,
    REASON_GUARD,
    REASON_FOREIGN_SOCKET,
    REASON_LAPSED,
    REASON_QUIC,
    REASON_SIMULATED,
    REASON_MISSING_SNI,
    REASON_MALFORMED_QUERY,
    REASON_POSES_AS_RESOLVER,
    REASON_CONNECT_CAP,
    REASON_SEND_CAP,
    REASON_CUT,
    REASON_QUIET_GUARD,
    REASON_EXEC_CAP,
    REASON_FILE_TOO_LARGE,
    REASON_LEARN, /* allows too */
    REASON_REFUSED_UPSTREAM,
    REASON_WITHHELD, /* from learning */
    REASON_READ_ONLY,
    REASON_SECRET,
    REASON_PROTECTED,
    REASON_UNKNOWN_RESOLVER,
    REASON_UNKNOWN_SUFFIX, /* the event's `endpoint.address[0]` is the length of the name before it */
};

enum signal {
    SIGNAL_NONE,
    SIGNAL_SINGLE,
    SIGNAL_STORM,
};

enum target_kind {
    TARGET_IS_PATH = 1,
    TARGET_IS_ENDPOINT,
    TARGET_IS_SOCKET_KIND, /* in `endpoint`: type, family and protocol */
    TARGET_IS_CONTROL_SOCKET,
    TARGET_IS_NAME,
    TARGET_IS_SERVER_NAME, /* of a connection to `endpoint` */
    TARGET_IS_ABSTRACT,    /* the name of a Unix socket */
    TARGET_IS_GUARD,       /* in `endpoint`: a detail, and the guard as its port. A guarded path has the latter too */
};

/* As the port of a TARGET_IS_NAME: no rule has the name, but a pod may ask for it. */
#define NAME_IN_CLUSTER_ZONE 1

#define EVENT_BLAMABLE (1U << 0)   /* not excused by `quiet` or the like, so it can be part of a swarm */
#define EVENT_TARGET_CUT (1U << 1) /* the path lacks its beginning */
#define EVENT_PROGRAM_CUT (1U << 2)
#define EVENT_SPENT (1U << 3)   /* its target has already cost a tier */
#define EVENT_RESETS (1U << 4)  /* a connection has been stopped, and waits to be reset */
#define EVENT_NO_TASK (1U << 5) /* no process of the agent was running there and then */
#define EVENT_ARGUMENTS_CUT (1U << 6)

/*
 * Followed, from `header_size` on, by the target's path, the program's path, and a name: a host's, a socket's, or for a
 * listener the 16 bytes of the peer's address. Last come an exec's arguments, each with its NUL. Paths are written as
 * they are walked: last component first, each followed by a slash.
 */
struct event {
    __u16 header_size;
    __u16 slot;
    __u32 parent_pid;   /* of an exec; 0 from a release that did not tell it */
    __u64 time;         /* since boot */
    __u64 ring_written; /* the agent's total, this event included */
    /* Two events are repeats of one another if they are equal from here on. */
    __u64 serial;
    __u32 pid;
    __u32 target_id;
    __u16 epoch;
    __u8 action;
    __u8 reason;
    __u8 tier; /* at which it was judged */
    __u8 allowed_at;
    __u8 signal;
    __u8 dropped_to; /* TIER_NONE unless this cost a tier */
    struct endpoint endpoint;
    __u8 target_kind;
    __u8 flags;
    __u16 target_size;
    __u16 program_size;
    __u8 name_size;
    __u8 stem_size; /* of a queried name without its search suffix */
    __u16 arguments_size;
    __u16 spare;
};

_Static_assert(sizeof(struct event) == 80, "no holes");

static inline int reason_allows(enum reason reason) {
    return reason == REASON_LISTED || reason == REASON_LEARN;
}

static inline int reason_is_cap(enum reason reason) {
    return reason == REASON_CONNECT_CAP || reason == REASON_SEND_CAP || reason == REASON_EXEC_CAP;
}
