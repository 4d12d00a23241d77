#include "store/spares.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define HEADER_BYTES 32 /* a log without its header is an empty one */

static const char *const suffixes[] = {"-wal", "-shm"};

void spares_keep(const char *path) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        cleanup(freep) char *file = format("%s%s", path, suffixes[i]);
        cleanup(freep) char *spare = format("%s.spare", file);

        if (link(file, spare) < 0)
            return;
    }
}

static bool clear_header(const char *path) {
    static const char zeros[HEADER_BYTES];
    cleanup(closep) int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

    return fd >= 0 && write(fd, zeros, sizeof(zeros)) == sizeof(zeros) && fdatasync(fd) == 0;
}

bool spares_use(const char *path) {
    bool has_any = false;

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        cleanup(freep) char *file = format("%s%s", path, suffixes[i]);
        cleanup(freep) char *spare = format("%s.spare", file);
        struct stat status;

        if (lstat(spare, &status) < 0)
            continue;
        has_any = true;
        /* If it has another name too, SQLite did not delete it, and it may hold commits. */
        if (status.st_nlink > 1 || !clear_header(spare) ||
            renameat2(AT_FDCWD, spare, AT_FDCWD, file, RENAME_NOREPLACE) < 0)
            unlink(spare);
    }
    return has_any;
}
