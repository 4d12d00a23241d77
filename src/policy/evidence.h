#pragma once

/* What the record shows of a workload's allowed work. Memory grows with the distinct attempts, not with the lines. */

#include "policy/attempt.h"
#include "policy/set.h"

/* The agents that had one work and home directory. Both are NULL for a label. */
struct scene {
    char *workdir, *home;
    struct attempt **attempts;
    size_t attempt_count;
    struct set seen;
};

/* Starts zeroed. */
struct evidence {
    struct scene *scenes;
    size_t scene_count;
    struct actor *actors;
    size_t actor_count;
    uint64_t peak_connects, peak_execs; /* of one agent, in one minute of the clock */
    uint64_t allowed, learned, refused; /* counts of lines */
    uint64_t unusable;                  /* allowed, but with a target that no rule can name */
    bool saw_live;
};

/* Takes the record's lines in order. Only `agent` and `decision` lines matter. */
void evidence_add(struct evidence *evidence, json_object *line);
void evidence_release(struct evidence *evidence);
