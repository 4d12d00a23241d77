#include "sandbox/placeholder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "sandbox/mounts.h"

#define CONTENT "{\t \t}\n" /* spaced as no program would */
#define TRIES 100
#define RETRY_MICROSECONDS 1000

static int make(int directory, const char *name) {
    cleanup(closep) int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return (fd < 0 ? errno == EEXIST : write(fd, CONTENT, strlen(CONTENT)) >= 0) ? 0 : -errno;
}

static bool is_placeholder(int fd) {
    char text[sizeof(CONTENT)];

    return pread(fd, text, sizeof(text), 0) == sizeof(CONTENT) - 1 && memcmp(text, CONTENT, sizeof(CONTENT) - 1) == 0;
}

/* -EAGAIN if another run is just making or removing it. Each run that uses one holds a shared lock. */
static int open_once(int directory, const char *name, bool is_last_try) {
    int r = make(directory, name);
    cleanup(closep) int fd = r < 0 ? r : mounts_open(directory, name, O_RDONLY | O_NONBLOCK);
    struct stat info;

    if (fd < 0)
        return r == 0 && fd == -ENOENT ? -EAGAIN : fd;
    bool is_busy = is_placeholder(fd) && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode))
        return -EINVAL;
    return !is_last_try && (is_busy || !info.st_nlink || !info.st_size) ? -EAGAIN : take_fd(fd);
}

int placeholder_open(int directory, const char *name, struct placeholder *ret) {
    cleanup(closep) int kept = mounts_open(directory, ".", O_PATH);
    int fd;

    if (kept < 0)
        return kept;
    for (int try = 1; (fd = open_once(directory, name, try == TRIES)) == -EAGAIN && try < TRIES; try++)
        usleep(RETRY_MICROSECONDS);
    if (fd < 0)
        return fd;
    *ret = (struct placeholder){take_fd(kept), fd, name};
    return 0;
}

void placeholder_release(struct placeholder *placeholder) {
    cleanup(closep) int directory = placeholder->directory, fd = placeholder->fd;
    cleanup(freep) char *path = format("/proc/self/fd/%d/%s", directory, placeholder->name);
    struct stat ours, named;

    if (!is_placeholder(fd))
        return;
    umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &ours) == 0 && lstat(path, &named) == 0 &&
        ours.st_dev == named.st_dev && ours.st_ino == named.st_ino)
        unlinkat(directory, placeholder->name, 0);
}
