#pragma once

/* What the kernel knows of its agents, for a daemon that starts. */

#include <stdint.h>

#include "agentmon/agent.h"
#include "agentmon/identity.h"
#include "kernel/kernel.h"

void slot_set_identity(struct kernel *kernel, unsigned slot, const struct identity *identity);

/* False if the slot's present agent has none. */
bool slot_identity(const struct kernel *kernel, unsigned slot, struct identity *ret);

const struct agent_settings *slot_settings(const struct kernel *kernel, unsigned slot);

/* Marks the slots to which a cgroup is bound, or will be when it is made. */
void slots_confining(const struct kernel *kernel, bool confining[static SLOT_COUNT]);

/* The path of the cgroup that is labelled for the slot, or NULL. */
char *slot_labelled_path(const struct kernel *kernel, unsigned slot);
