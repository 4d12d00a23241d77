#include "node/recorder.h"

#include <sys/param.h>

#include "base/log.h"
#include "kernel/ring.h"
#include "kernel/slots.h"
#include "node/private.h"
#include "node/recorder_private.h"
#include "store/progress.h"

#define CERTAIN_SHARE (MAX_RESERVE_BYTES / MAX_AGENTS)
#define LINE_START_BYTES 160 /* what the writer puts before a line's fields */
#define STALL (5 * SECOND)
#define DISK_SYNC_DELAY (400 * MILLISECOND)

struct fields *recorder_start_line(struct recorder *recorder) {
    fields_reset(&recorder->line);
    fields_text(&recorder->line, entry_key_name(KEY(node)), recorder->system.nodename);
    return &recorder->line;
}

/* The first agent gets a third of the reserve, the next a third of the rest, and so on. */
void recorder_charge(struct recorder *recorder, uint64_t serial, size_t field_bytes) {
    struct node *node = recorder->node;
    struct record_room room = record_room(recorder->record);
    struct managed_agent *managed = room.is_on_reserve ? managed_of_serial(node, serial) : NULL;

    if (!managed || !managed->agent || slot_is_past_share(node->kernel, managed->spec.slot))
        return;
    managed->reserve_used += LINE_START_BYTES + field_bytes;
    if (managed->reserve_used <= MAX(room.left / 2, CERTAIN_SHARE))
        return;
    slot_set_past_share(node->kernel, managed->spec.slot, true);
    log_line("%s/%s has used its share of the record's reserve; its connections and programs are refused until the "
             "disk has room",
             managed->agent->workspace, managed->agent->name);
}

void recorder_add_line(struct recorder *recorder, uint64_t time, const char *type, struct topic topic) {
    const struct fields *line = &recorder->line;
    struct server *server = recorder->node->server;

    record_add(recorder->record, time, type, line);
    recorder_charge(recorder, topic.serial, line->size);
    if (!server || !server_wants(server, topic))
        return;
    cleanup(fields_release) struct fields item = {0};
    char time_text[TIME_TEXT_SIZE];

    time_format(time, time_text);
    fields_text(&item, entry_key_name(KEY(time)), time_text);
    fields_text(&item, entry_key_name(KEY(type)), type);
    fields_append(&item, line->text, line->size);
    fields_enclose(&item);
    server_publish(server, topic, item.text, item.size);
}

void recorder_add(struct recorder *recorder, struct topic topic, const struct entry *entry) {
    entry_write(entry, recorder_start_line(recorder));
    recorder_add_line(recorder, clock_wall(), entry_type_name(entry->type), topic);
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
        queue_outage(recorder, "unwritable", recorder->failing_since);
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
        queue_outage(recorder, "stalled", recorder->alive_at);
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
        .has_entries = recorder->queued_count > 0,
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
    int r = recorder_resume_entries(recorder, progress.ring != 0, &last_seq);

    if (r < 0)
        return r;
    recorder_resume_events(recorder, progress.scanned);
    if (last_seq)
        queue_outage(recorder, "down", MAX(bookmark->alive_at, progress.alive_at));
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
        queue_daemon(recorder,
                     (struct entry){.event = "repair", .bytes = OPTIONAL(record_repaired_bytes(recorder->record))});
    *ret = take_ptr(recorder);
    return 0;
}

void recorder_close(struct recorder *recorder) {
    recorder_drop_entries(recorder);
    fields_release(&recorder->line);
    if (recorder->record)
        record_close(recorder->record);
    if (recorder->ring)
        ring_close(recorder->ring);
    free(recorder);
}
