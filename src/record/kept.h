#pragma once

/*
 * The kept lines: those of open incidents, from segments that have been pruned. They lie unchanged in the segment
 * KEPT_SEGMENT. The chain does not link them any more, so each `prune` line holds the hash of that file.
 */

#include "record/chain.h"
#include "record/selection.h"

#define MAX_KEPT_BYTES (16 << 20)
#define CHANGED_KEPT_FILE "00000000000000000000.changed"

struct kept {
    struct chain digest; /* `seq` is the number of lines; `hash` is empty if there is no file */
    uint64_t lost;       /* essential lines that found no room */
    uint64_t through;    /* how far pruning may go: less far than was asked if `error` is set */
    bool was_changed; /* the old file is not what pruning left, so it moves to CHANGED_KEPT_FILE and none of it is kept
                       */
    int error;
};

/* Of the file as it is now. */
int kept_digest(int directory_fd, struct chain *ret);

/* A thread that writes the next such file aside, since a pruning can take gigabytes of segments. */
struct keeping;

/*
 * For a pruning of the lines past `after`, up to `through`. `last` is the digest that the pruning before it left, or
 * NULL to look that up in the record. Borrows the descriptor, and takes over the selection.
 */
int keeping_start(int directory_fd, uint64_t after, uint64_t through, const struct chain *last,
                  struct line_selection *selection, struct keeping **ret);

/* NULL while it is at work. */
const struct kept *keeping_result(const struct keeping *keeping);

/* Puts the new file in place. Call it after the `prune` line is on disk, and before any segment goes. */
int keeping_commit(struct keeping *keeping);

/* Abandons the work in hand. */
void keeping_free(struct keeping *keeping);
DEFINE_CLEANUP(struct keeping *, keeping_free)
