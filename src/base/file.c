#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/memory.h"

#define READ_SIZE 65536

int file_read(const char *path, size_t limit, char **ret, size_t *ret_size) {
    cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    cleanup(buffer_release) struct buffer text = {0};
    ssize_t size;

    if (fd < 0)
        return -errno;
    while ((size = buffer_read(&text, fd, MIN(limit + 1 - text.size, READ_SIZE))) > 0)
        if (text.size > limit)
            return -EFBIG;
    if (size < 0)
        return size;
    *ret = must(realloc(take_ptr(text.bytes), text.size + 1));
    if (ret_size)
        *ret_size = text.size;
    return 0;
}

int file_write(const char *path, const char *text) {
    cleanup(closep) int fd = open(path, O_WRONLY | O_CLOEXEC);

    return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

int file_replace(const char *path, const char *bytes, size_t size) {
    cleanup(freep) char *draft = format("%s.new", path);
    cleanup(closep) int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

    errno = ENOSPC; /* a short write sets none */
    if (fd >= 0 && write(fd, bytes, size) == (ssize_t)size && fsync(fd) == 0 && rename(draft, path) == 0)
        return file_sync_entry(path);
    int r = -errno;
    unlink(draft);
    return r;
}

bool file_has_moved(int fd, int directory_fd, const char *path) {
    struct stat opened, named;

    if (fstatat(directory_fd, path, &named, 0) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return fstat(fd, &opened) == 0 && (opened.st_ino != named.st_ino || opened.st_dev != named.st_dev);
}

int file_copy(int from, int to) {
    ssize_t size;

    while ((size = sendfile(to, from, NULL, 1 << 30)) > 0)
        continue;
    return size < 0 ? -errno : 0;
}

int file_sync_entry(const char *path) {
    cleanup(freep) char *copy = text_copy(path);
    cleanup(closep) int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}

bool file_is_sealed(int fd) {
    const int needed = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE, seals = fcntl(fd, F_GET_SEALS);

    return seals >= 0 && (seals & needed) == needed;
}

int file_open_resolving(int directory_fd, const char *path, int flags, uint64_t resolve) {
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = resolve};
    int fd = syscall(SYS_openat2, directory_fd, path, &how, sizeof(how));

    return fd < 0 ? -errno : fd;
}

void file_raise_limit(void) {
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}
