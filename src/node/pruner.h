#pragma once

/* Prunes the record in steps: sets the lines of open incidents aside, records the pruning, and removes the segments. */

#include "node/node.h"
#include "record/kept.h"

struct pruner {
    struct retention retention;
    struct pruning pruning;
    struct keeping *keeping; /* NULL unless a pruning is under way */
    bool is_queued;          /* its line may not be on disk yet */
    uint64_t retry_at;
    bool is_held_up;
    bool has_pruned;
    struct chain last_kept; /* as its latest pruning left the kept lines */
};

void pruner_init(struct pruner *pruner, struct node *node);
void pruner_release(struct pruner *pruner);

/* Takes the steps that are due. Returns whether it waits for its thread, and so should be called again soon. */
bool pruner_run(struct pruner *pruner, struct node *node);
