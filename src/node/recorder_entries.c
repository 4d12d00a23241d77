/* The daemon's own lines: queued, stored with their changes, and then written. */

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "node/agents.h"
#include "node/node.h"
#include "node/private.h"
#include "node/recorder.h"
#include "node/recorder_private.h"
#include "record/writer.h"
#include "store/notes.h"
#include "store/progress.h"

#define MAX_WAITING_NOTES 65536
#define MAX_LINES_TO_REPLAY 100000

/* Only now, so that no restart loses a count whose line was never written. */
void recorder_credit_losses(struct recorder *recorder) {
    for_each_managed (recorder->node, managed)
        slot_credit_losses(recorder->node->kernel, managed->spec.slot, managed->losses_buffered);
}

static struct managed_agent *agent_of_losses(const struct recorder *recorder, const struct note *note) {
    if (note->losses)
        for_each_managed (recorder->node, managed)
            if (managed->spec.serial == note->serial)
                return managed;
    return NULL;
}

static void add_note(struct recorder *recorder, struct note *note) {
    struct managed_agent *managed = agent_of_losses(recorder, note);

    if (managed) {
        managed->losses_buffered = note->losses;
        recorder->has_buffered_losses = true;
    }
    fields_append(recorder_start_line(recorder), note->fields.text, note->fields.size);
    recorder_add_line(recorder, note->time, note->type, (struct topic){.serial = note->serial});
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

void recorder_note(struct recorder *recorder, const char *type, uint64_t serial, struct fields *fields) {
    queue(recorder, type, serial, 0, fields);
}

void recorder_note_losses(struct recorder *recorder, uint64_t serial, uint64_t total, struct fields *fields) {
    queue(recorder, "loss", serial, total, fields);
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
    if (recorder->error)
        return;
    recorder->noted_seq = record_last_seq(recorder->record);
    /* A start reads the record from the store's last note on, so one with no type stands in where there is none. */
    if (!recorder->note_count)
        store_put_note(store, &(struct note){.seq = recorder->noted_seq, .time = clock_wall(), .fields.text = ""});
}

void recorder_put_changes(struct recorder *recorder) {
    struct store *store = recorder->node->store;

    if (recorder->note_count || recorder->store_is_stale ||
        record_last_seq(recorder->record) > recorder->noted_seq + MAX_LINES_TO_REPLAY)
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
            fields_number(recorder_start_line(recorder), "count", take_value(recorder->notes_lost, 0));
            recorder_add_line(recorder, clock_wall(), "loss", (struct topic){0});
        }
        recorder_flush(recorder);
    }
    if (stored || !recorder->note_count)
        recorder->notes_stored = recorder->note_count;
    if (stored || !recorder->error)
        ring_bookmark(recorder->ring)->alive_at = recorder->alive_at;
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

    if (!*note->type) {
        fields_release(&note->fields);
        return;
    }
    /* The kernel's counts began again with the ring. */
    if (!resumption->is_same_ring)
        note->losses = 0;
    const struct managed_agent *managed = agent_of_losses(recorder, note);
    if (managed)
        slot_credit_losses(recorder->node->kernel, managed->spec.slot, note->losses);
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

int recorder_resume_notes(struct recorder *recorder, bool is_same_ring, uint64_t *last_seq) {
    struct resumption resumption = {recorder, *last_seq, is_same_ring};
    int r = store_load_notes(recorder->node->store, resume_note, &resumption);

    *last_seq = resumption.last_seq;
    return r;
}

void recorder_drop_notes(struct recorder *recorder) {
    for (size_t i = 0; i < recorder->note_count; i++) {
        struct note *note = &recorder->notes[i];

        if (i >= recorder->notes_stored && recorder->error)
            log_line("neither recorded nor stored: {\"type\":\"%s\"%.*s}", note->type, (int)note->fields.size,
                     note->fields.text);
        fields_release(&note->fields);
    }
    free(recorder->notes);
}

void note_outage(struct recorder *recorder, const char *reason, uint64_t since) {
    struct fields fields = {0};

    fields_text(&fields, "event", "outage");
    fields_text(&fields, "version", AGENTMON_VERSION);
    fields_text(&fields, "reason", reason);
    if (since) {
        char time[TIME_TEXT_SIZE];

        time_format(clock_wall() - clock_boot() + since, time);
        fields_text(&fields, "since", time);
        fields_number(&fields, "seconds", (clock_boot() - since + SECOND - 1) / SECOND);
    }
    recorder_note(recorder, "daemon", 0, &fields);
}

void note_daemon(struct recorder *recorder, const char *event, size_t bytes) {
    struct fields fields = {0};

    fields_text(&fields, "event", event);
    fields_text(&fields, "version", AGENTMON_VERSION);
    if (bytes)
        fields_number(&fields, "bytes", bytes);
    recorder_note(recorder, "daemon", 0, &fields);
}
