#pragma once

/* The cgroup v2 tree. A cgroup's path is absolute within that tree, as in /proc/PID/cgroup. */

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Where the tree is mounted, alone or beside v1. Logs the fix, and gives NULL, if it is not. */
const char *cgroup_root(void);

/* The path of the cgroup whose directory, or path, is `text`. -ENOENT if there is none. */
int cgroup_find(const char *text, char **ret);
int cgroup_of_process(pid_t pid, char **ret);

/* Whether the text could be the path of a cgroup below the root: absolute, and with no `.`, `..` or empty component. */
bool cgroup_path_is_clean(const char *text);

int cgroup_read(const char *path, const char *file, char **ret);
int cgroup_write(const char *path, const char *file, const char *text);

bool cgroup_exists(const char *path);
int cgroup_id(const char *path, uint64_t *ret);
unsigned cgroup_level(const char *path);
bool cgroup_is_populated(const char *path);

/* Visits every thread of a subtree. One that is gone has none. A cgroup that cannot be read does not end the walk. */
int cgroup_visit_threads(const char *path, void (*visit)(void *context, pid_t thread), void *context);

/* Whether the cgroup with this id is the one at `path`, or lies below it. */
bool cgroup_holds(const char *path, uint64_t id);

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

/* Makes its parent too. */
int cgroup_make(const char *path);
int cgroup_move_process(const char *path, pid_t pid);

/* Stops or resumes every process of a subtree. A frozen process can still be killed. */
int cgroup_freeze(const char *path, bool frozen);

/* Removes an empty subtree. */
int cgroup_remove(const char *path);
