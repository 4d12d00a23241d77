/* What the record needs from time to time: its reserve, checkpoints and pruning. */

#include "base/timer.h"
#include "node/commit.h"
#include "node/private.h"
#include "node/pruner.h"
#include "node/recorder.h"
#include "node/reserve.h"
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
static void checkpoint_if_due(struct node *node) {
    struct upkeep *upkeep = node->upkeep;

    if (clock_boot() < upkeep->checkpoint_due)
        return;
    upkeep->checkpoint_due = clock_boot() + CHECKPOINT_INTERVAL - TICK / 2;
    struct chain checkpoint = recorder_checkpoint(node->recorder);
    if (checkpoint.seq <= upkeep->checkpoint_line)
        return;
    upkeep->checkpoint_line = checkpoint.seq + 1;
    checkpoint_log(&checkpoint);
    recorder_queue(node->recorder, 0,
                   &(struct entry){.type = ENTRY_CHECKPOINT, .through = checkpoint.seq, .hash = checkpoint.hash});
    node_commit(node);
}

static int on_tick(sd_event_source *source, uint64_t, void *context) {
    struct node *node = context;

    reserve_review(node, &node->upkeep->reserve);
    checkpoint_if_due(node);
    if (pruner_run(&node->upkeep->pruner, node))
        timer_arm(source, PRUNING_TICK);
    else
        timer_arm_in_step(source, TICK);
    return 0;
}

void upkeep_start(struct node *node) {
    struct upkeep *upkeep = node->upkeep = allocate(struct upkeep);

    pruner_init(&upkeep->pruner, node);
    upkeep->checkpoint_due = clock_boot() + CHECKPOINT_INTERVAL;
    upkeep->timer = timer_new(node->loop, on_tick, node);
    timer_arm(upkeep->timer, 0);
}

void upkeep_finish(struct node *node) {
    struct chain checkpoint = recorder_checkpoint(node->recorder);

    checkpoint_log(&checkpoint);
}

void upkeep_free(struct upkeep *upkeep) {
    sd_event_source_disable_unref(upkeep->timer);
    pruner_release(&upkeep->pruner);
    free(upkeep);
}
