#include "daemon/recorder.h"

#include <errno.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/event_text.h"
#include "daemon/notes.h"
#include "daemon/residents.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "record/writer.h"

#define MAX_WAITING_NOTES 65536
#define MAX_BATCH_BYTES (512 << 10)

struct note {
    const char *type;
    uint64_t serial, time;
    struct fields fields;
};

struct recorder {
    struct daemon *daemon;
    struct ring *ring;
    struct record *record;
    struct utsname system;
    struct fields line, item;
    uint64_t scanned, batched, written; /* ring positions; `batched` is ahead of `written` only after a failed write */
    struct note *notes;
    size_t note_count;
    uint64_t notes_lost;
    int error;
};

/* The repeats of one event within a batch. */
struct fold {
    const struct event *first;
    uint64_t count;
    UT_hash_handle hh;
};

static struct fields *start_line(struct recorder *recorder) {
    fields_reset(&recorder->line);
    fields_text(&recorder->line, "node", recorder->system.nodename);
    return &recorder->line;
}

static void add_line(struct recorder *recorder, uint64_t time, const char *type, struct topic topic) {
    struct server *server = recorder->daemon->server;
    struct fields *item = &recorder->item;
    char time_text[TIME_TEXT_SIZE];

    record_add(recorder->record, time, type, &recorder->line);
    if (!server || !server_is_watched(server))
        return;
    time_format(time, time_text);
    fields_reset(item);
    fields_text(item, "time", time_text);
    fields_text(item, "type", type);
    fields_append(item, recorder->line.text, recorder->line.size);
    fields_enclose(item);
    server_publish(server, topic, item->text, item->size);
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
    const size_t unique_part = offsetof(struct event, serial);
    cleanup(freep) struct fold *storage =
        must(calloc((end - recorder->batched) / sizeof(struct event) + 1, sizeof(*storage)));
    uint64_t boot_to_wall = clock_wall() - clock_boot();
    struct fold *folds = NULL, *fold;
    size_t count = 0, size;

    for (const struct event *event; (event = ring_next(recorder->ring, &recorder->batched, end, &size));) {
        HASH_FIND(hh, folds, &event->serial, size - unique_part, fold);
        if (!fold) {
            fold = &storage[count++];
            fold->first = event;
            HASH_ADD_KEYPTR(hh, folds, &event->serial, size - unique_part, fold);
        }
        fold->count++;
    }
    HASH_CLEAR(hh, folds);
    for (size_t i = skip; i < count; i++)
        add_decision(recorder, &storage[i], boot_to_wall);
}

/* What waits in the ring would be lost to a reboot, and a disk can stay bad for long. So the hooks stop at once. */
static void set_error(struct recorder *recorder, int r) {
    slots_set_record_fails(recorder->daemon->kernel, r < 0);
    if (r < 0 && !recorder->error)
        log_line("cannot write the record: %s; agents' connections and programs are refused until it can be written",
                 strerror(-r));
    if (r >= 0 && recorder->error)
        log_line("the record is being written again");
    recorder->error = r < 0 ? r : 0;
}

static bool flush(struct recorder *recorder) {
    int r = record_flush(recorder->record);

    set_error(recorder, r);
    if (r >= 0)
        recorder->written = recorder->batched;
    return r >= 0;
}

static uint64_t batch_end(const struct recorder *recorder) {
    uint64_t end = recorder->batched;
    size_t size;

    while (end - recorder->batched < MAX_BATCH_BYTES && ring_next(recorder->ring, &end, recorder->scanned, &size)) {
    }
    return end;
}

static void add_notes(struct recorder *recorder) {
    for (size_t i = 0; i < recorder->note_count; i++) {
        struct note *note = &recorder->notes[i];

        fields_append(start_line(recorder), note->fields.text, note->fields.size);
        add_line(recorder, note->time, note->type, (struct topic){.serial = note->serial});
        fields_release(&note->fields);
    }
    recorder->note_count = 0;
    if (recorder->notes_lost) {
        fields_number(start_line(recorder), "count", take_value(recorder->notes_lost, 0));
        add_line(recorder, clock_wall(), "loss", (struct topic){0});
    }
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
    if (!recorder->error) {
        add_notes(recorder);
        flush(recorder);
    }
}

void recorder_release(struct recorder *recorder) {
    uint64_t position = ring_tail(recorder->ring);
    size_t size;

    for (const struct event *event; (event = ring_next(recorder->ring, &position, recorder->written, &size));)
        slot_credit(recorder->daemon->kernel, event->slot, event->serial, event->ring_written);
    ring_release(recorder->ring, position);
}

void recorder_scan(struct recorder *recorder) {
    uint64_t head = ring_head(recorder->ring);
    size_t size;

    for (const struct event *event; (event = ring_next(recorder->ring, &recorder->scanned, head, &size));)
        resident_observe(recorder->daemon, event);
}

void recorder_note(struct recorder *recorder, const char *type, uint64_t serial, struct fields *fields) {
    if (recorder->note_count == MAX_WAITING_NOTES) {
        recorder->notes_lost++;
        fields_release(fields);
        return;
    }
    *array_append(recorder->notes, recorder->note_count) = (struct note){type, serial, clock_wall(), *fields};
}

void recorder_sync_disk(struct recorder *recorder) {
    int r = record_sync(recorder->record);

    if (r < 0)
        set_error(recorder, r);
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
        .error = recorder->error,
    };
}

static void resume(struct recorder *recorder) {
    const volatile struct bookmark *bookmark = ring_bookmark(recorder->ring);
    uint64_t tail = ring_tail(recorder->ring), next_seq = record_last_seq(recorder->record) + 1;

    recorder->scanned = recorder->written = recorder->batched = tail;
    if (bookmark->batch_end <= tail)
        return;
    recorder->written = recorder->batched = bookmark->batch_start;
    add_batch(recorder, bookmark->batch_end, next_seq > bookmark->first_seq ? next_seq - bookmark->first_seq : 0);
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
    resume(recorder);
    if (record_repaired_bytes(recorder->record))
        note_daemon(recorder, "repair", record_repaired_bytes(recorder->record));
    *ret = take_ptr(recorder);
    return 0;
}

void recorder_close(struct recorder *recorder) {
    for (size_t i = 0; i < recorder->note_count; i++)
        fields_release(&recorder->notes[i].fields);
    free(recorder->notes);
    fields_release(&recorder->line);
    fields_release(&recorder->item);
    if (recorder->record)
        record_close(recorder->record);
    if (recorder->ring)
        ring_close(recorder->ring);
    free(recorder);
}
