#pragma once

/* Appends to the record. A directory has one writer, used from one thread. */

#include "base/cleanup.h"
#include "record/chain.h"
#include "record/fields.h"

#define SEGMENT_BYTES (32 << 20)

struct record;

/*
 * Creates the directory (not its parents) if need be, cuts a torn last line, and continues the chain. A damaged last
 * segment is logged and left as it is, and the chain goes on in a new one. Errors are the caller's to log;
 * -EPROTONOSUPPORT means that a newer release wrote the record.
 */
int record_open(const char *directory, struct record **ret);

/* Flushes and syncs first. To learn whether that works, do it before. */
void record_close(struct record *record);
DEFINE_CLEANUP(struct record *, record_close)

enum record_damage {
    RECORD_INTACT,
    RECORD_RESTORED, /* the open segment had been moved or deleted, and is back whole */
    RECORD_BROKEN,   /* lines may be missing or changed; the chain goes on after them */
};

/*
 * Goes on where readers look, if someone has moved, deleted, replaced or cut the directory or the open segment. Each
 * flush does so for the segment. Returns the worst enum record_damage since the last call.
 */
int record_mend(struct record *record);

/* The size of the torn line that record_open cut. */
size_t record_repaired_bytes(const struct record *record);

/* Of the last line in the file; 0 if there is none. */
uint64_t record_last_seq(const struct record *record);

/* The number and the hash of the last line that has been synced. */
struct chain record_checkpoint(const struct record *record);

/* The size at which a segment is closed, in place of SEGMENT_BYTES. The lines of one flush stay together. */
void record_set_segment_bytes(struct record *record, uint64_t bytes);

/*
 * Has the open segment hold that much disk space past its end, from now on. It is topped up as lines are written; on a
 * full disk they use it up, and only another call tries again. -EOPNOTSUPP if the file system cannot hold space.
 */
int record_reserve(struct record *record, uint64_t bytes);

/* What is left of it. */
uint64_t record_reserve_left(const struct record *record);

struct record_room {
    bool is_on_reserve; /* the disk has no room to top the reserve up, or for the next segment's */
    uint64_t left;      /* while it is: the bytes that can still be written */
};

struct record_room record_room(const struct record *record);

/* While a lack of room keeps the open segment from being closed, the size of the next one's reserve. Otherwise 0. */
uint64_t record_rotation_needs(const struct record *record);

/* Has the next flush begin a new segment, if the open one holds any line. */
void record_end_segment(struct record *record);

/* The seq by which the open segment is known. */
uint64_t record_open_segment(const struct record *record);

/* Borrowed. */
int record_directory(const struct record *record);

/* Removes lines 1 to `through`, the last of a closed segment, in the background. */
void record_prune(struct record *record, uint64_t through);

/* Buffers one line. Fields that would take it past MAX_LINE_BYTES are replaced by `oversize`, their size. */
void record_add(struct record *record, uint64_t wall_ns, const char *type, const struct fields *fields);

/* Writes all that is buffered, or none of it: after a failure, the next flush writes the same lines. */
int record_flush(struct record *record);

/* Makes what has been flushed survive a power cut. After a failure, each flush retries it, and fails if that does. */
int record_sync(struct record *record);
