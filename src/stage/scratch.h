#pragma once

/* A commit's scratch directory, and what all of its steps share. See commit.h. */

#include "stage/commit.h"

void commit_step(const struct commit *commit);

/* Logs an error about a path of the real directory. Returns -ESTALE where someone else has changed that. */
int commit_fail(const struct commit *commit, const char *verb, const char *path, int error);

const char *commit_scratch_name(const struct commit *commit);

/* Returns a descriptor, and does not log. */
int commit_open_scratch(const struct commit *commit);

/* Its name is stored before it exists, so that no crash leaves one behind. */
int commit_make_scratch(const struct commit *commit);
int commit_remove_scratch(const struct commit *commit);
