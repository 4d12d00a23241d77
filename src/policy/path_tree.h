#pragma once

/* Puts paths and patterns into a tree. */

#include "policy/tree.h"

/* `grant` is what the path allows, or one mark. Also sets the GRANT_LOCAL bits of the directories on the way. */
void tree_add_path(struct tree *tree, const struct path *path, __u32 grant);

/* Takes `mark` off the path and off all that lies below it, whichever rule put it there. */
void tree_add_exception(struct tree *tree, const struct path *path, __u32 mark);

/* Adds the automaton, and returns all entries. Nothing may be added afterwards. -EINVAL if the patterns need too many.
 */
int tree_finish(struct tree *tree, struct ruleset *ret, struct problem *problem);
