#pragma once

/* The files that an agent's processes had open before they were confined: see bpf/file/given_files.c. */

#include <stdint.h>

#include "agentmon/given_file.h"
#include "kernel/kernel.h"

/* Notes those of the processes in a cgroup. Call it before binding that, or the agent's own files would be among them.
 */
int slot_adopt_files(struct kernel *kernel, unsigned slot, uint64_t cgroup_id, unsigned level);

/* False while the programs in force are those of a release that did not note them, or there are none. */
bool kernel_notes_given_files(void);

/* Those of all agents. Returns how many; `ret` is the caller's to free. */
size_t kernel_list_given_files(const struct kernel *kernel, struct given_file **ret);
void kernel_forget_given_file(struct kernel *kernel, const struct given_file *file);
