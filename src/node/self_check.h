#pragma once

/*
 * Checks that the daemon's files, pins and programs are still the ones that it opened. It puts back what it can, and
 * raises an alert either way. The caller commits.
 */

#include "node/node.h"

/* Until this, the checks do nothing. */
void self_check_start(struct node *node);
void self_check_stop(struct node *node);

/* Some twenty system calls, so each commit begins with it. */
void self_check_files(struct node *node);

/* The kernel's side too. Call it each second, and before telling anyone that all is well. */
void self_check_all(struct node *node);

/* What could not be mended at the last check, or NULL. */
const char *self_check_problem(const struct node *node);

/* Why no agent may start, or NULL: that, or an unsound mode. */
const char *self_check_fault(const struct node *node);

/* The last check. Returns whether the programs are pinned, which alone keeps them attached once the daemon has gone. */
bool self_check_finish(struct node *node);
