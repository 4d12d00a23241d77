#include "config/permissions.h"

#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"

/* In a sticky directory nobody replaces another's file. The kubelet's volumes are 0777, but mounted read-only. */
static bool is_open_to_all(const char *path) {
    struct statvfs mount;
    struct stat info;

    return stat(path, &info) == 0 && (info.st_mode & S_IWOTH) &&
           (S_ISREG(info.st_mode) || (S_ISDIR(info.st_mode) && !(info.st_mode & S_ISVTX))) &&
           !(statvfs(path, &mount) == 0 && (mount.f_flag & ST_RDONLY));
}

static char *open_part_of(const char *path) {
    cleanup(freep) char *real = realpath(path, NULL);

    for (char *part = real; part; part = text_equal(part, "/") ? NULL : dirname(part))
        if (is_open_to_all(part))
            return text_copy(part);
    return NULL;
}

char *path_open_to_all(const char *path) {
    cleanup(freep) char *written = text_copy(path);

    for (char *part = written;; part = dirname(part)) {
        char *open_part = open_part_of(part);

        if (open_part || text_equal(part, "/") || text_equal(part, "."))
            return open_part;
    }
}
