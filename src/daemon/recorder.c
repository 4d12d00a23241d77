#include "daemon/recorder.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/event_text.h"
#include "daemon/folds.h"
#include "daemon/lines.h"
#include "daemon/notes.h"
#include "daemon/residents.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "record/writer.h"
#include "store/notes.h"
#include "store/progress.h"

#define MAX_WAITING_NOTES 65536
#define MAX_BATCH_BYTES (512 << 10)
#define STALL (5 * SECOND)
#define DISK_SYNC_DELAY (400 * MILLISECOND)
#define NO_POSITION UINT64_MAX

struct recorder {
    struct daemon *daemon;
    struct ring *ring;
    struct record *record;
    struct utsname system;
    struct fields line;
    uint64_t scanned, batched, written; /* ring positions; `batched` is ahead of `written` only after a failed write */
    uint64_t unstored_signal;           /* the position of the first, or NO_POSITION */
    struct note *notes;
    size_t note_count, notes_stored;
    bool store_is_stale; /* it has notes without a seq that have been written */
    bool has_buffered_losses;
    uint64_t notes_lost;
    uint64_t alive_at, synced_at, failing_since;
    int error;
};

static struct fields *start_line(struct recorder *recorder) {
    fields_reset(&recorder->line);
    fields_text(&recorder->line, "node", recorder->system.nodename);
    return &recorder->line;
}

static void add_line(struct recorder *recorder, uint64_t time, const char *type, struct topic topic) {
    line_add(recorder->daemon, recorder->record, time, type, &recorder->line, topic);
}

static void add_decision(struct recorder *recorder, const struct fold *fold, uint64_t boot_to_wall) {
    const struct event *event = fold->first;
    const struct resident *resident = resident_of_event(recorder->daemon, event);
    struct fields *line = start_line(recorder);

    if (resident)
        fields_append(line, resident->identity.text, resident->identity.size);
    else
        fields_text(line, "agent", NULL);
    event_fields(event, fold->count, line);
    add_line(recorder, event->time + boot_to_wall, "decision",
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

/* What waits in the ring would be lost to a reboot, and a disk can stay bad for long. So the hooks stop at once. */
static void set_error(struct recorder *recorder, int r) {
    slots_set_record_fails(recorder->daemon->kernel, r < 0);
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

/* Only now, so that no restart loses a count whose line was never written. */
static void credit_losses(struct recorder *recorder) {
    for_each_resident (recorder->daemon, resident)
        slot_credit_losses(recorder->daemon->kernel, resident->placement.slot, resident->losses_buffered);
}

static bool flush(struct recorder *recorder) {
    int r = record_flush(recorder->record);

    set_error(recorder, r);
    if (r < 0)
        return false;
    recorder->written = recorder->batched;
    if (take_value(recorder->has_buffered_losses, false))
        credit_losses(recorder);
    return true;
}

static uint64_t batch_end(const struct recorder *recorder) {
    uint64_t end = recorder->batched;
    size_t size;

    while (end - recorder->batched < MAX_BATCH_BYTES && ring_next(recorder->ring, &end, recorder->scanned, &size)) {
    }
    return end;
}

static struct resident *resident_of_losses(const struct recorder *recorder, const struct note *note) {
    if (note->losses)
        for_each_resident (recorder->daemon, resident)
            if (resident->placement.serial == note->serial)
                return resident;
    return NULL;
}

static void add_note(struct recorder *recorder, struct note *note) {
    struct resident *resident = resident_of_losses(recorder, note);

    if (resident) {
        resident->losses_buffered = note->losses;
        recorder->has_buffered_losses = true;
    }
    fields_append(start_line(recorder), note->fields.text, note->fields.size);
    add_line(recorder, note->time, note->type, (struct topic){.serial = note->serial});
    fields_release(&note->fields);
}

static void queue(struct recorder *recorder, const char *type, uint64_t serial, uint64_t losses,
                  struct fields *fields) {
    if (recorder->note_count == MAX_WAITING_NOTES) {
        recorder->notes_lost++;
        fields_release(fields);
        return;
    }
    struct note *note = array_append(recorder->notes, recorder->note_count);

    *note = (struct note){.serial = serial, .time = clock_wall(), .losses = losses, .fields = *fields};
    snprintf(note->type, sizeof(note->type), "%s", type);
}

static void put_notes(struct recorder *recorder, struct store *store) {
    /* So that not even a power cut takes the notes that the store now forgets, or the lines that these follow. */
    if (!recorder->error)
        recorder_sync_disk(recorder);
    if (!recorder->error)
        store_forget_notes(store);
    for (size_t i = recorder->error ? recorder->notes_stored : 0; i < recorder->note_count; i++) {
        recorder->notes[i].seq = recorder->error ? 0 : record_last_seq(recorder->record) + 1 + i;
        store_put_note(store, &recorder->notes[i]);
    }
}

void recorder_put_changes(struct recorder *recorder) {
    struct store *store = recorder->daemon->store;

    if (recorder->note_count || recorder->store_is_stale)
        put_notes(recorder, store);
    if (store_has_changes(store))
        store_put_progress(
            store, (struct progress){ring_bookmark(recorder->ring)->ring_id, recorder->scanned, recorder->alive_at});
}

void recorder_write_notes(struct recorder *recorder, bool stored) {
    if (stored)
        recorder->unstored_signal = NO_POSITION;
    if (!recorder->error) {
        recorder->store_is_stale = !stored && (recorder->store_is_stale || recorder->notes_stored);
        for (size_t i = 0; i < recorder->note_count; i++)
            add_note(recorder, &recorder->notes[i]);
        recorder->note_count = 0;
        if (recorder->notes_lost) {
            fields_number(start_line(recorder), "count", take_value(recorder->notes_lost, 0));
            add_line(recorder, clock_wall(), "loss", (struct topic){0});
        }
        flush(recorder);
    }
    if (stored || !recorder->note_count)
        recorder->notes_stored = recorder->note_count;
    if (stored || !recorder->error)
        ring_bookmark(recorder->ring)->alive_at = recorder->alive_at;
}

void recorder_write(struct recorder *recorder) {
    volatile struct bookmark *bookmark = ring_bookmark(recorder->ring);

    while (flush(recorder) && recorder->batched < recorder->scanned) {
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
        slot_credit(recorder->daemon->kernel, event->slot, event->serial, event->ring_written);
    ring_release(recorder->ring, position);
}

void recorder_scan(struct recorder *recorder) {
    uint64_t head = ring_head(recorder->ring), position = recorder->scanned;
    size_t size;

    for (const struct event *event; (event = ring_next(recorder->ring, &recorder->scanned, head, &size));) {
        if (event->signal != SIGNAL_NONE)
            recorder->unstored_signal = MIN(recorder->unstored_signal, position);
        position = recorder->scanned;
        resident_observe(recorder->daemon, event);
    }
}

void recorder_note(struct recorder *recorder, const char *type, uint64_t serial, struct fields *fields) {
    queue(recorder, type, serial, 0, fields);
}

void recorder_note_losses(struct recorder *recorder, uint64_t serial, uint64_t total, struct fields *fields) {
    queue(recorder, "loss", serial, total, fields);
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

struct resumption {
    struct recorder *recorder;
    uint64_t last_seq;
    bool is_same_ring;
};

/* A note whose seq the record has reached has been written. */
static void resume_note(void *context, struct note *note) {
    struct resumption *resumption = context;
    struct recorder *recorder = resumption->recorder;

    /* The kernel's counts began again with the ring. */
    if (!resumption->is_same_ring)
        note->losses = 0;
    const struct resident *resident = resident_of_losses(recorder, note);
    if (resident)
        slot_credit_losses(recorder->daemon->kernel, resident->placement.slot, note->losses);
    if (!note->seq) {
        *array_append(recorder->notes, recorder->note_count) = *note;
        recorder->notes_stored++;
    } else if (note->seq == resumption->last_seq + 1) {
        add_note(recorder, note);
        resumption->last_seq++;
    } else {
        fields_release(&note->fields);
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

static int resume(struct recorder *recorder) {
    volatile struct bookmark *bookmark = ring_bookmark(recorder->ring);
    struct store *store = recorder->daemon->store;

    if (!bookmark->ring_id)
        bookmark->ring_id = (uint64_t)arc4random() << 32 | arc4random() | 1;
    struct progress progress = store_find_progress(store, bookmark->ring_id);
    struct resumption resumption = {recorder, record_last_seq(recorder->record), progress.ring != 0};
    int r = store_load_notes(store, resume_note, &resumption);

    if (r < 0)
        return r;
    resume_batch(recorder);
    recorder->scanned = MAX(ring_tail(recorder->ring), progress.scanned);
    recorder->unstored_signal = NO_POSITION;
    for_each_resident (recorder->daemon, resident)
        if (!resident->agent)
            resident->last_event = ring_head(recorder->ring);
    if (resumption.last_seq)
        note_outage(recorder, "down", MAX(bookmark->alive_at, progress.alive_at));
    recorder->alive_at = clock_boot();
    return 0;
}

DEFINE_CLEANUP(struct recorder *, recorder_close)

int recorder_open(struct daemon *daemon, struct recorder **ret) {
    cleanup(recorder_closep) struct recorder *recorder = allocate(struct recorder);
    int r = record_open(RECORD_DIRECTORY, &recorder->record);

    if (r < 0)
        return log_error(r, "cannot open the record in " RECORD_DIRECTORY ": %s",
                         r == -EPROTONOSUPPORT ? "a newer agentmon wrote it" : strerror(-r));
    r = ring_open(daemon->kernel, &recorder->ring);
    if (r < 0)
        return r;
    recorder->daemon = daemon;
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
    for (size_t i = 0; i < recorder->note_count; i++) {
        struct note *note = &recorder->notes[i];

        if (i >= recorder->notes_stored && recorder->error)
            log_line("neither recorded nor stored: {\"type\":\"%s\"%.*s}", note->type, (int)note->fields.size,
                     note->fields.text);
        fields_release(&note->fields);
    }
    free(recorder->notes);
    fields_release(&recorder->line);
    if (recorder->record)
        record_close(recorder->record);
    if (recorder->ring)
        ring_close(recorder->ring);
    free(recorder);
}
