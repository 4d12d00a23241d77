#pragma once

#include <linux/openat2.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Reads a whole file or pipe, and adds a NUL. -EFBIG if it holds more than `limit` bytes. `ret_size` may be NULL. */
int file_read(const char *path, size_t limit, char **ret, size_t *ret_size);

/* Writes to a file that exists, in one call, as the kernel's control files need. */
int file_write(const char *path, const char *text);

/* Puts a file that only its owner can read in place, whole or not at all, and syncs it. */
int file_replace(const char *path, const char *bytes, size_t size);

/* Whether `path` is gone, or leads to another file than the open one. A disk that only fails is neither. */
bool file_has_moved(int fd, int directory_fd, const char *path);

/* Appends what `from` has past its position to `to`. */
int file_copy(int from, int to);

/* Makes the entry of `path` in its directory survive a power cut. */
int file_sync_entry(const char *path);

/* Whether it is a file in memory that nobody can change any more. */
bool file_is_sealed(int fd);

/* openat2, with O_CLOEXEC added to the flags. Returns the descriptor or a negative errno. */
int file_open_resolving(int directory_fd, const char *path, int flags, uint64_t resolve);

/* Lets this process open as many files as it may. */
void file_raise_limit(void);

/* Tells one state of a file from another. All zero for a file that is missing. */
struct file_version {
    dev_t device;
    ino_t inode;
    off_t size;
    struct timespec changed;
};
