#pragma once

/* Decides which segments go. The caller records that in a `prune` line, and only then calls record_prune. */

#include "record/ages.h"
#include "record/entry.h"
#include "record/policy_pruning.h"
#include "record/writer.h"

/* 0 is no limit. */
struct retention_limits {
    uint64_t bytes, age;
};

struct pruning {
    uint64_t after, through; /* the last line that had gone before, and the last that goes */
    uint64_t segments, bytes;
    const char *reason;
    struct chain kept; /* see struct kept */
    bool kept_was_changed;
};

struct retention {
    struct record *record;
    struct ages ages;
    struct policy_total policies;
    uint64_t pruned_through;
};

void retention_init(struct retention *retention, struct record *record, struct uptime uptime);
void retention_release(struct retention *retention);

/*
 * 1 if there is something to prune, which no later call returns again; else 0 or an error. Since only closed segments
 * can go, it also keeps segments small and short beside the limits.
 */
int retention_review(struct retention *retention, struct retention_limits limits, struct uptime uptime,
                     struct pruning *ret);

/* Has the latest pruning end at `through`, if need be with no segment. A later review returns the rest again. */
void retention_shorten(struct retention *retention, struct retention_limits limits, uint64_t through,
                       struct pruning *pruning);

/* How many bytes the lines of open incidents may keep. They count towards the size. */
uint64_t retention_kept_room(struct retention_limits limits);

/* Returns its `prune` entry, which borrows from it. */
struct entry pruning_entry(const struct pruning *pruning);
