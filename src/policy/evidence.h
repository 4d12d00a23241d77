#pragma once

/* What the record shows of a workload's work. Memory grows with the distinct attempts, not with the lines. */

#include "policy/attempt.h"
#include "schema/set.h"

/* Each once, in the order in which they were first seen. */
struct attempts {
    struct attempt **items;
    size_t count;
    struct set seen;
};

/* The agents that had one work and home directory. Both are NULL for a label. */
struct scene {
    char *workdir, *home;
    struct attempts allowed;
    struct attempts withheld; /* refused, and not by a rule of the policy that names them */
};

/* Starts zeroed. */
struct evidence {
    char *policy_name; /* for the workload of the first line */
    struct scene *scenes;
    size_t scene_count;
    struct actor *actors;
    size_t actor_count;
    uint64_t peak_connects, peak_execs; /* of one agent, in one minute of the clock */
    uint64_t allowed, learned, refused; /* counts of lines */
    uint64_t unusable;                  /* with a target that no rule can name */
    bool saw_live;
};

/* Takes the record's lines in order. Only `agent` and `decision` lines matter. */
void evidence_add(struct evidence *evidence, const struct entry *entry);
void evidence_release(struct evidence *evidence);
