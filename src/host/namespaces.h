#pragma once

/* The networks and the root directories of the processes in a cgroup. */

#include <stddef.h>
#include <stdint.h>

/* Opens the network namespace of the first process in the subtree. -ENOENT if there is none. */
int cgroup_open_network(const char *path);

/* The same, but it passes over those that are in the caller's network namespace. */
int cgroup_open_other_network(const char *path);

/* Opens the root directory of a process in the subtree that has left the host's. -ENOENT if none has. */
int cgroup_open_container_root(const char *path);

/* The roots of the containers that run in a pod's cgroup, one in each child. */
struct container_roots {
    int *fds;
    size_t count;
    uint64_t newest; /* the highest cgroup id among them */
};

/* Leaves out those whose cgroup's id is not above `after`. */
void container_roots_open(const char *path, uint64_t after, struct container_roots *ret);
void container_roots_release(struct container_roots *roots);
