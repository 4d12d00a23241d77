#pragma once

#include "daemon/daemon.h"

/* Takes in the ring, and carries every change into the kernel, the record and the store. */
void daemon_sync(struct daemon *daemon);

/* daemon_sync, after looking at every agent's cgroup. */
void daemon_refresh(struct daemon *daemon);

/* Has the loop run daemon_sync within a quarter of a second. */
void sync_soon(struct daemon *daemon);

/* Has the loop remove the rules that no slot uses, once no hook can still be walking those that were just replaced. */
void sweep_rules_later(struct daemon *daemon);

/* From now on the loop syncs when events come, and refreshes each second. */
int sync_start(struct daemon *daemon);

/* Why the record or the store cannot be written, or NULL. */
const char *sync_error(const struct daemon *daemon);
