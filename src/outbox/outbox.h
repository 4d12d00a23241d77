#pragma once

/*
 * The notifications that are undelivered or unacknowledged. No I/O and no clock. Whatever changes is marked `changed`,
 * for the caller to carry into the store.
 */

#include <uthash.h>

#include "base/clock.h"
#include "outbox/notification.h"

/* A notification waits until no agent has joined for GATHER_QUIET, so that a swarm is one message. */
#define GATHER_QUIET (2 * SECOND)
#define GATHER_MOST (10 * SECOND)

struct outbox_entry {
    char *id;
    json_object *notification;
    json_object *told; /* by the name of each sink that took it: whether it was resolved by then */
    bool delivered;    /* every sink took it, so one that is added later does not get it */
    bool resolved;
    bool over; /* nothing is left to say: it goes once that is stored */
    bool changed;

    uint64_t serial; /* rises with each entry */
    uint64_t posted_at, ready_at, mailed_at;
    UT_hash_handle hh;
};

/* Starts zeroed. */
struct outbox {
    struct outbox_entry *entries; /* oldest first */
    uint64_t last_serial;
    bool changed; /* some entry is */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is being declared */
#define for_each_entry(outbox, entry)                                                                                  \
    for (struct outbox_entry *entry = (outbox)->entries; entry; entry = entry->hh.next)
/* NOLINTEND(bugprone-macro-parentheses) */

void outbox_release(struct outbox *outbox);

/* NULL if the id was never posted, or is delivered, resolved and forgotten. */
struct outbox_entry *outbox_find(const struct outbox *outbox, const char *id);

/* An id that is there already is brought up to date, for the sinks that have yet to take it. */
void outbox_post(struct outbox *outbox, const struct notification *notification, uint64_t now);

/* Someone has acknowledged it. An unknown id is ignored. */
void outbox_resolve(struct outbox *outbox, const char *id);

/* Takes over both objects. */
struct outbox_entry *outbox_restore(struct outbox *outbox, const char *id, json_object *notification,
                                    json_object *told);

void outbox_mark_changed(struct outbox *outbox, struct outbox_entry *entry);
void outbox_mark_stored(struct outbox *outbox);
