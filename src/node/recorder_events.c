/* The hooks' events: scanned, written in batches, and released from the ring. */

#include <sys/param.h>

#include "kernel/slots.h"
#include "node/event_text.h"
#include "node/folds.h"
#include "node/private.h"
#include "node/recorder_private.h"
#include "node/secret_values.h"

#define MAX_BATCH_BYTES (512 << 10)

static void add_decision(struct recorder *recorder, const struct fold *fold, uint64_t boot_to_wall) {
    const struct event *event = fold->first;
    const struct managed_agent *managed = managed_of_event(recorder->node, event);

    event_write(event, fold->count, managed ? &managed->identity : NULL, secret_values_of(recorder->node, managed),
                recorder_start_line(recorder));
    recorder_add_line(recorder, event->time + boot_to_wall, entry_type_name(ENTRY_DECISION),
                      (struct topic){.serial = event->serial, .allowed = reason_allows(event->reason)});
}

/* The lines depend on nothing but the ring's bytes, so a later daemon can make them again and skip those written. */
static void add_batch(struct recorder *recorder, uint64_t end, uint64_t skip) {
    uint64_t boot_to_wall = clock_wall() - clock_boot();
    size_t count;
    cleanup(freep) struct fold *folds = folds_of(recorder->ring, &recorder->batched, end, &count);

    for (size_t i = skip; i < count; i++)
        add_decision(recorder, &folds[i], boot_to_wall);
}

static uint64_t batch_end(const struct recorder *recorder) {
    uint64_t end = recorder->batched;
    size_t size;

    while (end - recorder->batched < MAX_BATCH_BYTES && ring_next(recorder->ring, &end, recorder->scanned, &size)) {
    }
    return end;
}

void recorder_write(struct recorder *recorder) {
    volatile struct bookmark *bookmark = ring_bookmark(recorder->ring);

    while (recorder_flush(recorder) && recorder->batched < recorder->scanned) {
        uint64_t end = batch_end(recorder);

        /* The last batch ended where this starts, so until the third store the bookmark names an empty one. */
        bookmark->batch_start = recorder->batched;
        bookmark->first_seq = record_last_seq(recorder->record) + 1;
        bookmark->batch_end = end;
        add_batch(recorder, end, 0);
    }
}

void recorder_release(struct recorder *recorder) {
    uint64_t position = ring_tail(recorder->ring), end = MIN(recorder->written, recorder->unstored_signal);
    size_t size;

    for (const struct event *event; (event = ring_next(recorder->ring, &position, end, &size));)
        slot_credit(recorder->node->kernel, event->slot, event->serial, event->ring_written);
    ring_release(recorder->ring, position);
}

void recorder_scan(struct recorder *recorder) {
    uint64_t head = ring_head(recorder->ring), position = recorder->scanned;
    size_t size;

    for (const struct event *event; (event = ring_next(recorder->ring, &recorder->scanned, head, &size));) {
        if (event->signal != SIGNAL_NONE)
            recorder->unstored_signal = MIN(recorder->unstored_signal, position);
        position = recorder->scanned;
        recorder->observe(recorder->node, event);
    }
}

static void resume_batch(struct recorder *recorder) {
    const volatile struct bookmark *bookmark = ring_bookmark(recorder->ring);
    uint64_t tail = ring_tail(recorder->ring), next_seq = record_last_seq(recorder->record) + 1;

    recorder->written = recorder->batched = tail;
    if (bookmark->batch_end <= tail)
        return;
    recorder->written = recorder->batched = bookmark->batch_start;
    add_batch(recorder, bookmark->batch_end, next_seq > bookmark->first_seq ? next_seq - bookmark->first_seq : 0);
}

void recorder_resume_events(struct recorder *recorder, uint64_t scanned) {
    resume_batch(recorder);
    recorder->scanned = MAX(ring_tail(recorder->ring), scanned);
    recorder->unstored_signal = NO_POSITION;
    for_each_managed (recorder->node, managed)
        if (!managed->agent)
            managed->last_event = ring_head(recorder->ring);
}
