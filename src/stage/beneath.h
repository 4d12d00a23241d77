#pragma once

/*
 * Reaches what lies beneath a directory that someone else may be changing: through no link, across no mount, and never
 * upwards. Paths are relative, and "." is the directory itself. Each returns a negative errno.
 */

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What tells one version of a file from another. A mode of 0 says that there is no file. */
struct facts {
    uint32_t mode, uid, gid, links;
    uint64_t inode, size;      /* a character device has its number for a size */
    int64_t modified, changed; /* nanoseconds */
};

int beneath_open(int root, const char *path, int flags);

/* Opens a regular file to read. Whatever else has its name by now is not opened, and returns -EINVAL. */
int beneath_open_file(int root, const char *path);

/* Opens the directory that holds `path`, and points `ret_name` at the last component. */
int beneath_open_parent(int root, const char *path, const char **ret_name);

/* Of a link itself. -EXDEV for a mount point. */
int facts_at(int directory, const char *name, struct facts *ret);
int beneath_facts(int root, const char *path, struct facts *ret);
int beneath_read_link(int root, const char *path, char **ret);

/* Whether an error of these says that the path, or a directory on the way, is gone or has become something else. */
bool beneath_is_gone(int error);

/* False also for what is no directory. */
bool beneath_is_empty(int parent, const char *name);

/* Removes an entry with all below it, however deep. What is not there is no failure. */
int beneath_remove(int directory, const char *name);
int beneath_empty(int directory);

/* Returns a path for the caller to free. */
char *path_join(const char *directory, const char *name);

bool facts_same_access(const struct facts *a, const struct facts *b);

/* The same file, as far as can be told once it has been renamed. What a directory holds does not count. */
bool facts_same_file(const struct facts *a, const struct facts *b);

/* Also notices a write whose time was set back. */
bool facts_untouched(const struct facts *a, const struct facts *b);
