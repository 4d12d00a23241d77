#include "base/space.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

int space_hold(int fd, uint64_t end) {
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -errno;
    if (end <= (uint64_t)status.st_size)
        return 0;
    return fallocate(fd, FALLOC_FL_KEEP_SIZE, status.st_size, end - status.st_size) < 0 ? -errno : 0;
}

uint64_t space_held(int fd) {
    struct stat status;

    if (fstat(fd, &status) < 0 || status.st_blocks * S_BLKSIZE < status.st_size)
        return 0;
    return status.st_blocks * S_BLKSIZE - status.st_size;
}

struct space space_of(int fd) {
    struct statvfs disk;

    if (fstatvfs(fd, &disk) < 0)
        return (struct space){0};
    return (struct space){disk.f_blocks * disk.f_frsize, disk.f_bfree * disk.f_frsize, disk.f_bavail * disk.f_frsize};
}

bool is_out_of_space(int error) {
    return error == -ENOSPC || error == -EDQUOT;
}
