#pragma once

/* The BPF programs and their maps. Functions that can fail log why. */

#include <stdbool.h>
#include <stddef.h>

#include "agentmon/guard.h"
#include "base/cleanup.h"

#define BPF_FS "/sys/fs/bpf"
#define PIN_ROOT BPF_FS "/agentmon"

struct kernel;

enum kernel_use {
    KERNEL_LASTING, /* takes over the pinned maps, and outlives the process */
    KERNEL_TRIAL,   /* touches no pin, and ends with the process */
};

/*
 * Loads the programs, but attaches none: the maps can be filled first. If the verifier rejects one, its log is left in
 * `log_file`.
 */
int kernel_load(enum kernel_use use, const char *log_file, struct kernel **ret);

/* Something that other kernels have. */
struct lack {
    char *text;   /* follows "this kernel lacks" */
    bool is_loss; /* agentmon does less here, or more slowly */
};

/* Returns how many there are. They last as long as the kernel. */
size_t kernel_lacks(const struct kernel *kernel, const struct lack **ret);

/* Attaches the programs beside any earlier ones, and proves that they refuse. `cgroup_root` must last. */
int kernel_attach(struct kernel *kernel, const char *cgroup_root);

/* Pins the maps and the programs, and only then replaces or removes the earlier ones. */
int kernel_commit(struct kernel *kernel);

enum mending {
    MENDED_NOTHING,
    MENDED_PINS,  /* they were gone, but all stayed in force */
    MENDED_LINKS, /* a program had been detached or replaced, and was not in force until now */
};

/* After the commit. Puts back the pins and programs that someone has taken away. Returns an enum mending. */
int kernel_mend(struct kernel *kernel);

/* Removes the pins of every release, and waits until their programs are detached. That releases every agent. */
int kernel_uninstall(void);

void kernel_free(struct kernel *kernel);
DEFINE_CLEANUP(struct kernel *, kernel_free)

/* No agent can touch what lies below it from now on, or connect to a socket in it. */
int kernel_guard_directory(struct kernel *kernel, enum own_directory directory, const char *path);

/* The descriptor of the map that keeps a struct socket_state with each of an agent's sockets. */
int kernel_socket_states(const struct kernel *kernel);
