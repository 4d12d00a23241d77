#include "base/directory.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

static int remove_entry(const char *path, const struct stat *, int type, struct FTW *) {
    /* For a mount point in a container's read-only root, EROFS comes before EBUSY. */
    return remove(path) < 0 && !(type == FTW_DP && (errno == EBUSY || errno == EROFS)) ? -1 : 0;
}

int directory_remove(const char *path) {
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT ? -errno : 0;
}
