#pragma once

/*
 * Checks that the daemon's files, pins and programs are still the ones that it opened. It puts back what it can, and
 * raises an alert either way. The caller syncs.
 */

#include "daemon/daemon.h"

/* Until this, the checks do nothing. */
void self_check_start(struct daemon *daemon);
void self_check_stop(struct daemon *daemon);

/* Some twenty system calls, so each sync begins with it. */
void self_check_files(struct daemon *daemon);

/* The kernel's side too. Call it each second, and before telling anyone that all is well. */
void self_check_all(struct daemon *daemon);

/* What could not be mended at the last check, or NULL. */
const char *self_check_problem(const struct daemon *daemon);

/* Why no agent may start, or NULL: that, or an unsound mode. */
const char *self_check_fault(const struct daemon *daemon);

/* The last check. Returns whether the programs are pinned, which alone keeps them attached once the daemon has gone. */
bool self_check_finish(struct daemon *daemon);
