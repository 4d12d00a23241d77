#pragma once

/*
 * The marks that an agent of `run` gets beside its policy's: those of the table of places, and of what `run` saw at the
 * start. The latter is `protection` in the place, a JSON object in which each field may be absent:
 *
 *   program  the name of the command, which may use its own login
 *   homes    home directories besides the agent's own
 *   files    paths that something outside will run
 *   sealed   paths that no rule may open to change
 *   hooks    those of `files` that git is to run for the agent too
 *   private  files of which the agent has a copy of its own
 */

#include "policy/policy.h"
#include "policy/tree.h"

/* Adds nothing if the place has no `protection`. */
int protection_add(struct tree *tree, const struct policy *policy, const struct policy_place *place,
                   struct problem *problem);
