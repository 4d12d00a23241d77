#pragma once

/*
 * Carries events from the ring into the record, each exactly once. An event is first scanned, at once, so that tiers
 * can act on it; then written, in a batch in which repeats fold; and only then released from the ring.
 */

#include "node/node.h"
#include "record/chain.h"
#include "record/fields.h"

struct event;
typedef void event_observer_fn(struct node *node, const struct event *event);

/* Finishes the batch or the notes that a killed daemon was writing. The agents must have been restored. */
int recorder_open(struct node *node, event_observer_fn *observe, struct recorder **ret);
void recorder_close(struct recorder *recorder);

/* Hands each new event to the observer. */
void recorder_scan(struct recorder *recorder);

/* Queues a line of the daemon's own, to follow what has been scanned. Takes over the fields. */
void recorder_note(struct recorder *recorder, const char *type, uint64_t serial, struct fields *fields);

/* The same for a `loss` line, which brings the agent's losses to `total`. */
void recorder_note_losses(struct recorder *recorder, uint64_t serial, uint64_t total, struct fields *fields);

/* Call it each second. A long gap is noted as an outage. */
void recorder_beat(struct recorder *recorder);

/*
 * In this order: the events are written; the notes join the store's transaction, each with the seq that it will have;
 * and after the commit they are written. So a note exists exactly if its change does, and a later daemon can tell
 * whether the record has it.
 */
void recorder_write(struct recorder *recorder);
void recorder_put_changes(struct recorder *recorder);
void recorder_write_notes(struct recorder *recorder, bool stored);

/* Not past a signal whose outcome is not stored: the next daemon must read that again. */
void recorder_release(struct recorder *recorder);

void recorder_sync_disk(struct recorder *recorder);

/* Called after each batch, it bounds what a power cut can take. */
void recorder_sync_disk_if_due(struct recorder *recorder);

/* Syncs first, or a power cut would look like a record that was cut short. */
struct chain recorder_checkpoint(struct recorder *recorder);

struct record *recorder_record(const struct recorder *recorder);

struct recorder_state {
    const char *node;
    int ring_fd;
    uint64_t ring_size, head, scanned, written, released;
    bool has_notes, has_unsynced;
    int error; /* of the last write or sync */
};

struct recorder_state recorder_state(const struct recorder *recorder);

/* `since` is a boot time, or 0 if it is not known. */
void note_outage(struct recorder *recorder, const char *reason, uint64_t since);

/* `bytes` is left out if it is 0. */
void note_daemon(struct recorder *recorder, const char *event, size_t bytes);
