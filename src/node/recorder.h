#pragma once

/*
 * Carries events from the ring into the record, each exactly once. An event is first scanned, at once, so that tiers
 * can act on it; then written, in a batch in which repeats fold; and only then released from the ring.
 */

#include "control/server.h"
#include "node/node.h"

struct event;
struct managed_agent;
typedef void event_observer_fn(struct node *node, const struct event *event);

/* Finishes the batch or the entries that a killed daemon was writing. The agents must have been restored. */
int recorder_open(struct node *node, event_observer_fn *observe, struct recorder **ret);
void recorder_close(struct recorder *recorder);

/* Hands each new event to the observer. */
void recorder_scan(struct recorder *recorder);

/* Queues an entry of the daemon's own, to follow what has been scanned. It is copied. Returns its size in bytes. */
size_t recorder_queue(struct recorder *recorder, uint64_t serial, const struct entry *entry);

/* Queues a `loss` entry. The agent's `losses_queued` must include `count` already. */
void recorder_queue_losses(struct recorder *recorder, const struct managed_agent *managed, uint64_t count);

/* Buffers an entry for the record ahead of those that are queued, and sends it to whoever watches. */
void recorder_add(struct recorder *recorder, struct topic topic, const struct entry *entry);

#define MAX_RESERVE_BYTES (64 << 20)

/* For each line. While the record runs on its reserve, an agent that takes more than its share is stopped. */
void recorder_charge(struct recorder *recorder, uint64_t serial, size_t field_bytes);

/* Call it each second. A long gap is recorded as an outage. */
void recorder_beat(struct recorder *recorder);

/*
 * In this order: the events are written; the entries join the store's transaction, each with the seq that it will have;
 * and after the commit they are written. So an entry exists exactly if its change does, and a later daemon can tell
 * whether the record has it.
 */
void recorder_write(struct recorder *recorder);
void recorder_put_changes(struct recorder *recorder);
void recorder_write_entries(struct recorder *recorder, bool stored);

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
    bool has_entries, has_unsynced;
    int error; /* of the last write or sync */
};

struct recorder_state recorder_state(const struct recorder *recorder);

/* `since` is a boot time, or 0 if it is not known. */
void queue_outage(struct recorder *recorder, const char *reason, uint64_t since);

/* Queues a `daemon` entry: `entry` with that type and the version. */
void queue_daemon(struct recorder *recorder, struct entry entry);
