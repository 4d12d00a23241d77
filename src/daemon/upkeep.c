#include "daemon/upkeep.h"

#include "base/memory.h"
#include "base/timer.h"
#include "daemon/pruner.h"
#include "daemon/recorder.h"
#include "daemon/reserve.h"
#include "daemon/sync.h"
#include "record/checkpoint.h"

#define TICK (2 * SECOND)
#define PRUNING_TICK (100 * MILLISECOND)
#define CHECKPOINT_INTERVAL MINUTE

struct upkeep {
    sd_event_source *timer;
    struct reserve reserve;
    struct pruner pruner;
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

static int on_tick(sd_event_source *source, uint64_t now, void *context) {
    struct daemon *daemon = context;

    (void)now;
    reserve_review(daemon, &daemon->upkeep->reserve);
    checkpoint_if_due(daemon);
    if (pruner_run(&daemon->upkeep->pruner, daemon))
        timer_arm(source, PRUNING_TICK);
    else
        timer_arm_in_step(source, TICK);
    return 0;
}

void upkeep_start(struct daemon *daemon) {
    struct upkeep *upkeep = daemon->upkeep = allocate(struct upkeep);

    pruner_init(&upkeep->pruner, daemon);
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
    pruner_release(&upkeep->pruner);
    free(upkeep);
}
