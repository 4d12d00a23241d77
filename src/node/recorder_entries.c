/* The daemon's own entries: queued, stored with their changes, and then written. */

#include "base/log.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "node/private.h"
#include "node/recorder_private.h"
#include "store/progress.h"

#define MAX_QUEUED_ENTRIES 65536
#define MAX_LINES_TO_REPLAY 100000

/* Only now, so that no restart loses a count whose line was never written. */
void recorder_credit_losses(struct recorder *recorder) {
    for_each_managed (recorder->node, managed)
        slot_credit_losses(recorder->node->kernel, managed->spec.slot, managed->losses_buffered);
}

static struct managed_agent *agent_of_losses(const struct recorder *recorder, const struct queued_entry *queued) {
    return queued->losses ? managed_of_serial(recorder->node, queued->serial) : NULL;
}

static void add_queued(struct recorder *recorder, struct queued_entry *queued) {
    struct managed_agent *managed = agent_of_losses(recorder, queued);

    if (managed) {
        managed->losses_buffered = queued->losses;
        recorder->has_buffered_losses = true;
    }
    fields_append(recorder_start_line(recorder), queued->fields.text, queued->fields.size);
    recorder_add_line(recorder, queued->time, queued->type, (struct topic){.serial = queued->serial});
    fields_release(&queued->fields);
}

static size_t queue(struct recorder *recorder, uint64_t serial, uint64_t losses, const struct entry *entry) {
    struct queued_entry queued = {.serial = serial, .time = clock_wall(), .losses = losses};

    snprintf(queued.type, sizeof(queued.type), "%s", entry_type_name(entry->type));
    entry_write(entry, &queued.fields);
    size_t size = queued.fields.size;
    if (recorder->queued_count < MAX_QUEUED_ENTRIES) {
        *array_append(recorder->queued, recorder->queued_count) = queued;
    } else {
        recorder->lost_count++;
        fields_release(&queued.fields);
    }
    return size;
}

size_t recorder_queue(struct recorder *recorder, uint64_t serial, const struct entry *entry) {
    return queue(recorder, serial, 0, entry);
}

void recorder_queue_losses(struct recorder *recorder, const struct managed_agent *managed, uint64_t count) {
    queue(recorder, managed->spec.serial, managed->losses_queued,
          &(struct entry){.type = ENTRY_LOSS, .identity = &managed->identity, .count = count});
}

static void put_entries(struct recorder *recorder, struct store *store) {
    /* So that not even a power cut takes the entries that the store now forgets, or the lines that these follow. */
    if (!recorder->error)
        recorder_sync_disk(recorder);
    if (!recorder->error)
        store_forget_entries(store);
    for (size_t i = recorder->error ? recorder->stored_count : 0; i < recorder->queued_count; i++) {
        recorder->queued[i].seq = recorder->error ? 0 : record_last_seq(recorder->record) + 1 + i;
        store_put_entry(store, &recorder->queued[i]);
    }
    if (recorder->error)
        return;
    recorder->put_seq = record_last_seq(recorder->record);
    /* A start reads the record from the store's last entry on, so one with no type stands in where there is none. */
    if (!recorder->queued_count)
        store_put_entry(store,
                        &(struct queued_entry){.seq = recorder->put_seq, .time = clock_wall(), .fields.text = ""});
}

void recorder_put_changes(struct recorder *recorder) {
    struct store *store = recorder->node->store;

    if (recorder->queued_count || recorder->store_is_stale ||
        record_last_seq(recorder->record) > recorder->put_seq + MAX_LINES_TO_REPLAY)
        put_entries(recorder, store);
    if (store_has_changes(store))
        store_put_progress(
            store, (struct progress){ring_bookmark(recorder->ring)->ring_id, recorder->scanned, recorder->alive_at});
}

void recorder_write_entries(struct recorder *recorder, bool stored) {
    if (stored)
        recorder->unstored_signal = NO_POSITION;
    if (!recorder->error) {
        recorder->store_is_stale = !stored && (recorder->store_is_stale || recorder->stored_count);
        for (size_t i = 0; i < recorder->queued_count; i++)
            add_queued(recorder, &recorder->queued[i]);
        recorder->queued_count = 0;
        if (recorder->lost_count)
            recorder_add(recorder, (struct topic){0},
                         &(struct entry){.type = ENTRY_LOSS, .count = take_value(recorder->lost_count, 0)});
        recorder_flush(recorder);
    }
    if (stored || !recorder->queued_count)
        recorder->stored_count = recorder->queued_count;
    if (stored || !recorder->error)
        ring_bookmark(recorder->ring)->alive_at = recorder->alive_at;
}

struct resumption {
    struct recorder *recorder;
    uint64_t last_seq;
    bool is_same_ring;
};

/* An entry whose seq the record has reached has been written. */
static void resume_entry(void *context, struct queued_entry *queued) {
    struct resumption *resumption = context;
    struct recorder *recorder = resumption->recorder;

    if (!*queued->type) {
        fields_release(&queued->fields);
        return;
    }
    /* The kernel's counts began again with the ring. */
    if (!resumption->is_same_ring)
        queued->losses = 0;
    const struct managed_agent *managed = agent_of_losses(recorder, queued);
    if (managed)
        slot_credit_losses(recorder->node->kernel, managed->spec.slot, queued->losses);
    if (!queued->seq) {
        *array_append(recorder->queued, recorder->queued_count) = *queued;
        recorder->stored_count++;
    } else if (queued->seq == resumption->last_seq + 1) {
        add_queued(recorder, queued);
        resumption->last_seq++;
    } else {
        fields_release(&queued->fields);
    }
}

int recorder_resume_entries(struct recorder *recorder, bool is_same_ring, uint64_t *last_seq) {
    struct resumption resumption = {recorder, *last_seq, is_same_ring};
    int r = store_load_entries(recorder->node->store, resume_entry, &resumption);

    *last_seq = resumption.last_seq;
    return r;
}

void recorder_drop_entries(struct recorder *recorder) {
    for (size_t i = 0; i < recorder->queued_count; i++) {
        struct queued_entry *queued = &recorder->queued[i];

        if (i >= recorder->stored_count && recorder->error)
            log_line("neither recorded nor stored: {\"type\":\"%s\"%.*s}", queued->type, (int)queued->fields.size,
                     queued->fields.text);
        fields_release(&queued->fields);
    }
    free(recorder->queued);
}

void queue_daemon(struct recorder *recorder, struct entry entry) {
    entry.type = ENTRY_DAEMON;
    entry.version = AGENTMON_VERSION;
    recorder_queue(recorder, 0, &entry);
}

void queue_outage(struct recorder *recorder, const char *reason, uint64_t since) {
    struct entry entry = {.event = "outage", .reason = reason};
    char time[TIME_TEXT_SIZE];

    if (since) {
        time_format(clock_wall() - clock_boot() + since, time);
        entry.since = time;
        entry.seconds = OPTIONAL((clock_boot() - since + SECOND - 1) / SECOND);
    }
    queue_daemon(recorder, entry);
}
