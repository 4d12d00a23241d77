#pragma once

/* The cgroup v2 tree. A cgroup's path is absolute within that tree, as in /proc/PID/cgroup. */

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Where the tree is mounted, alone or beside v1. Logs the fix, and returns NULL, if it is not. */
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
bool cgroup_is_frozen(const char *path);

/* Visits every thread of a subtree. One that is gone has none. A cgroup that cannot be read does not end the walk. */
int cgroup_visit_threads(const char *path, void (*visit)(void *context, pid_t thread), void *context);

/* Whether the cgroup with this id is the one at `path`, or lies below it. */
bool cgroup_holds(const char *path, uint64_t id);

/* Makes its parent too. */
int cgroup_make(const char *path);
int cgroup_move_process(const char *path, pid_t pid);

/* Stops or resumes every process of a subtree. A frozen process can still be killed. */
int cgroup_freeze(const char *path, bool frozen);

/* Removes an empty subtree. */
int cgroup_remove(const char *path);
