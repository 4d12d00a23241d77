#pragma once

/*
 * Carries changes into the real directory, by way of a scratch directory within it that only root can enter.
 *
 *     preparing   all that is new is copied to the scratch directory, as `new-N` for change N
 *     taking      all that goes or moves is renamed there too, as `old-N`, deepest first, and checked once more
 *     putting     all that is new or moves is renamed to its place, which must be free
 *     committed   the scratch directory is removed
 *
 * Within a phase the scratch directory shows which steps are done, so any of them can be resumed. Until putting
 * begins, a failure is undone. No file is written in place, so its other hard links are never touched.
 *
 * Each function logs why it failed, and leaves the stage's phase saying what is left to do.
 */

#include "stage/stage.h"

struct commit {
    struct stage *stage; /* locked */
    int real;
    void (*on_step)(void); /* may be NULL. Called before each step that changes anything, for tests to interfere */
};

/* The stage must be open, and the changes free of conflicts. -ESTALE if one arises. */
int commit_begin(const struct commit *commit, const struct changes *changes);

/* From taking on. */
int commit_resume(const struct commit *commit);

/* Leaves the real directory as it was, and the stage open. Only up to taking. */
int commit_undo(const struct commit *commit);

/* Logs where each original may lie, for a person who has to put them back by hand. */
void commit_name_taken(const struct commit *commit);

/* Without it, what is half done can be neither finished nor undone. */
bool commit_has_scratch(const struct commit *commit);
