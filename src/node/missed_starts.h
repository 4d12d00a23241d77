#pragma once

/* A labelled unit or container that ran before the kernel confined it gets a line in the record, and an alert. */

#include "node/agents.h"
#include "node/node.h"

/* Keeps it for missed_starts_tell, since at the daemon's start there is no record yet. `cgroup` may be NULL. */
void missed_start_keep(struct managed_agent *managed, uint64_t since, const char *cgroup, const char *reason);

/* The same for a cgroup in which processes still run. */
void missed_start_keep_running(struct managed_agent *managed, const char *cgroup);

void missed_starts_tell(struct node *node);
