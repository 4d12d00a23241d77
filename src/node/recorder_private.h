#pragma once

/* Shared by the recorder's files: the hooks' events, the daemon's own entries, and the record that takes both. */

#include <sys/utsname.h>

#include "node/recorder.h"

#define NO_POSITION UINT64_MAX

struct recorder {
    struct node *node;
    event_observer_fn *observe;
    struct ring *ring;
    struct record *record;
    struct utsname system;
    struct fields line;
    uint64_t scanned, batched, written; /* ring positions; `batched` is ahead of `written` only after a failed write */
    uint64_t unstored_signal;           /* the position of the first, or NO_POSITION */
    struct queued_entry *queued;
    size_t queued_count, stored_count;
    bool store_is_stale; /* it has entries without a seq that have been written */
    uint64_t put_seq;    /* the record's last line when entries were last put */
    bool has_buffered_losses;
    uint64_t lost_count;
    uint64_t alive_at, synced_at, failing_since;
    int error;
};

/* recorder.c */
struct fields *recorder_start_line(struct recorder *recorder);
void recorder_add_line(struct recorder *recorder, uint64_t time, const char *type, struct topic topic);

/* Returns whether all that was added has been written. */
bool recorder_flush(struct recorder *recorder);

/* recorder_events.c */
void recorder_resume_events(struct recorder *recorder, uint64_t scanned);

/* recorder_entries.c */
int recorder_resume_entries(struct recorder *recorder, bool is_same_ring, uint64_t *last_seq);
void recorder_credit_losses(struct recorder *recorder);
void recorder_drop_entries(struct recorder *recorder);
