#pragma once

/* The names of labelled containers. The kernel binds the next container of such a name as its cgroup is made. */

#include "agentmon/container.h"
#include "kernel/kernel.h"

int slot_follow_container(struct kernel *kernel, unsigned slot, enum container_kind kind, const char *name);

/* Unbinds every cgroup of the slot too, since the kernel may have bound some that the daemon has not heard of. */
void slot_forget_containers(struct kernel *kernel, unsigned slot);

/*
 * Whether the kernel has bound the container `id`. It remembers only the newest of each name, so this is also true if
 * it has seen another since the one whose cgroup is `earlier_cgroup`.
 */
bool kernel_may_have_bound(const struct kernel *kernel, enum container_kind kind, const char *name, const char *id,
                           const char *earlier_cgroup);
