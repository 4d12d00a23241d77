#include "daemon/upkeep.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/timer.h"
#include "daemon/recorder.h"
#include "daemon/sync.h"
#include "record/checkpoint.h"
#include "record/retention.h"

#define TICK (2 * SECOND)
#define CHECKPOINT_INTERVAL MINUTE

struct upkeep {
    sd_event_source *timer;
    struct retention retention;
    uint64_t noted_through; /* of a `prune` line that may not be on disk yet, or 0 */
    uint64_t checkpoint_due, checkpoint_line;
};

/* The line that it adds is no reason for another, so an idle node stays quiet. */
static void checkpoint_if_due(struct daemon *daemon) {
    struct upkeep *upkeep = daemon->upkeep;
    struct fields fields = {0};

    if (clock_boot() < upkeep->checkpoint_due)
        return;
    upkeep->checkpoint_due = clock_boot() + CHECKPOINT_INTERVAL - TICK / 2;
    struct chain checkpoint = recorder_checkpoint(daemon->recorder);
    if (checkpoint.seq <= upkeep->checkpoint_line)
        return;
    upkeep->checkpoint_line = checkpoint.seq + 1;
    checkpoint_log(&checkpoint);
    fields_number(&fields, "through", checkpoint.seq);
    fields_text(&fields, "hash", checkpoint.hash);
    recorder_note(daemon->recorder, "checkpoint", 0, &fields);
    daemon_sync(daemon);
}

static void note_pruning(struct daemon *daemon) {
    struct upkeep *upkeep = daemon->upkeep;
    struct uptime uptime = {daemon->boot_id, clock_boot()};
    struct fields fields = {0};
    struct pruning pruning;

    if (retention_review(&upkeep->retention, daemon->config->retention, uptime, &pruning) <= 0)
        return;
    log_line("pruning the record by %s, up to line %" PRIu64, pruning.reason, pruning.through);
    pruning_fields(&pruning, &fields);
    recorder_note(daemon->recorder, "prune", 0, &fields);
    upkeep->noted_through = pruning.through;
    daemon_sync(daemon);
}

/* The line comes first, so that a kill leaves a record that verifies. But on a full disk it needs the room. */
static void prune_once_recorded(struct daemon *daemon) {
    if (!daemon->upkeep->noted_through)
        return;
    recorder_sync_disk(daemon->recorder);
    struct recorder_state state = recorder_state(daemon->recorder);
    if ((!state.error && !state.has_notes) || state.error == -ENOSPC || state.error == -EDQUOT)
        record_prune(recorder_record(daemon->recorder), take_value(daemon->upkeep->noted_through, 0));
}

static int on_tick(sd_event_source *source, uint64_t now, void *daemon) {
    (void)now;
    note_pruning(daemon);
    prune_once_recorded(daemon);
    checkpoint_if_due(daemon);
    timer_arm_in_step(source, TICK);
    return 0;
}

void upkeep_start(struct daemon *daemon) {
    struct upkeep *upkeep = daemon->upkeep = allocate(struct upkeep);

    retention_init(&upkeep->retention, recorder_record(daemon->recorder),
                   (struct uptime){daemon->boot_id, clock_boot()});
    upkeep->checkpoint_due = clock_boot() + CHECKPOINT_INTERVAL;
    upkeep->timer = timer_new(daemon->loop, on_tick, daemon);
    timer_arm(upkeep->timer, 0);
}

void upkeep_finish(struct daemon *daemon) {
    struct chain checkpoint = recorder_checkpoint(daemon->recorder);

    checkpoint_log(&checkpoint);
}

void upkeep_free(struct upkeep *upkeep) {
    sd_event_source_disable_unref(upkeep->timer);
    retention_release(&upkeep->retention);
    free(upkeep);
}
