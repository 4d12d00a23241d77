#include "node/recorder.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "node/lines.h"
#include "node/node.h"
#include "node/private.h"
#include "node/recorder_private.h"
#include "record/writer.h"
#include "store/progress.h"

#define STALL (5 * SECOND)
#define DISK_SYNC_DELAY (400 * MILLISECOND)

struct fields *recorder_start_line(struct recorder *recorder) {
    fields_reset(&recorder->line);
    fields_text(&recorder->line, "node", recorder->system.nodename);
    return &recorder->line;
}

void recorder_add_line(struct recorder *recorder, uint64_t time, const char *type, struct topic topic) {
    line_add(recorder->node, recorder->record, time, type, &recorder->line, topic);
}

/* What waits in the ring would be lost to a reboot, and a disk can stay bad for long. So the hooks stop at once. */
static void set_error(struct recorder *recorder, int r) {
    slots_set_record_fails(recorder->node->kernel, r < 0);
    if (r < 0 && !recorder->error) {
        log_line("cannot write the record: %s; agents' connections and programs are refused until it can be written",
                 strerror(-r));
        recorder->failing_since = clock_boot();
    }
    if (r >= 0 && recorder->error) {
        log_line("the record is being written again");
        note_outage(recorder, "unwritable", recorder->failing_since);
    }
    recorder->error = r < 0 ? r : 0;
}

bool recorder_flush(struct recorder *recorder) {
    int r = record_flush(recorder->record);

    set_error(recorder, r);
    if (r < 0)
        return false;
    recorder->written = recorder->batched;
    if (take_value(recorder->has_buffered_losses, false))
        recorder_credit_losses(recorder);
    return true;
}

void recorder_beat(struct recorder *recorder) {
    if (clock_boot() - recorder->alive_at > STALL)
        note_outage(recorder, "stalled", recorder->alive_at);
    recorder->alive_at = clock_boot();
}

void recorder_sync_disk(struct recorder *recorder) {
    recorder->synced_at = clock_boot();
    int r = record_sync(recorder->record);

    if (r < 0)
        set_error(recorder, r);
}

void recorder_sync_disk_if_due(struct recorder *recorder) {
    if (clock_boot() - recorder->synced_at >= DISK_SYNC_DELAY)
        recorder_sync_disk(recorder);
}

struct chain recorder_checkpoint(struct recorder *recorder) {
    recorder_sync_disk(recorder);
    return record_checkpoint(recorder->record);
}

struct record *recorder_record(const struct recorder *recorder) {
    return recorder->record;
}

struct recorder_state recorder_state(const struct recorder *recorder) {
    return (struct recorder_state){
        .node = recorder->system.nodename,
        .ring_fd = ring_fd(recorder->ring),
        .ring_size = ring_size(recorder->ring),
        .head = ring_head(recorder->ring),
        .scanned = recorder->scanned,
        .written = recorder->written,
        .released = ring_tail(recorder->ring),
        .has_notes = recorder->note_count > 0,
        .has_unsynced = record_checkpoint(recorder->record).seq < record_last_seq(recorder->record),
        .error = recorder->error,
    };
}

static int resume(struct recorder *recorder) {
    volatile struct bookmark *bookmark = ring_bookmark(recorder->ring);
    struct store *store = recorder->node->store;

    if (!bookmark->ring_id)
        bookmark->ring_id = (uint64_t)arc4random() << 32 | arc4random() | 1;
    struct progress progress = store_find_progress(store, bookmark->ring_id);
    uint64_t last_seq = record_last_seq(recorder->record);
    int r = recorder_resume_notes(recorder, progress.ring != 0, &last_seq);

    if (r < 0)
        return r;
    recorder_resume_events(recorder, progress.scanned);
    if (last_seq)
        note_outage(recorder, "down", MAX(bookmark->alive_at, progress.alive_at));
    recorder->alive_at = clock_boot();
    return 0;
}

DEFINE_CLEANUP(struct recorder *, recorder_close)

int recorder_open(struct node *node, event_observer_fn *observe, struct recorder **ret) {
    cleanup(recorder_closep) struct recorder *recorder = allocate(struct recorder);
    int r = record_open(RECORD_DIRECTORY, &recorder->record);

    if (r < 0)
        return log_error(r, "cannot open the record in " RECORD_DIRECTORY ": %s",
                         r == -EPROTONOSUPPORT ? "a newer agentmon wrote it" : strerror(-r));
    r = ring_open(node->kernel, &recorder->ring);
    if (r < 0)
        return r;
    recorder->node = node;
    recorder->observe = observe;
    uname(&recorder->system);
    r = resume(recorder);
    if (r < 0)
        return r;
    if (record_repaired_bytes(recorder->record))
        note_daemon(recorder, "repair", record_repaired_bytes(recorder->record));
    *ret = take_ptr(recorder);
    return 0;
}

void recorder_close(struct recorder *recorder) {
    recorder_drop_notes(recorder);
    fields_release(&recorder->line);
    if (recorder->record)
        record_close(recorder->record);
    if (recorder->ring)
        ring_close(recorder->ring);
    free(recorder);
}
