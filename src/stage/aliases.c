#include "stage/aliases.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "stage/beneath.h"

#define MOUNTS "/proc/self/mountinfo"
#define MAX_MOUNTS_BYTES (64 << 20)

struct mount {
    uint64_t id;
    const char *device, *root, *point; /* `root` is what of its file system it shows */
};

static const char *read_word(char **line) {
    char *word = strsep(line, " "), *out = word;

    if (!word)
        return "";
    for (const char *in = word; *in; in++, out++) {
        *out = *in;
        if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out = strtoul((char[]){in[1], in[2], in[3], '\0'}, NULL, 8);
            in += 3;
        }
    }
    *out = '\0';
    return word;
}

static struct mount read_mount(char *line) {
    struct mount mount = {.id = strtoull(read_word(&line), NULL, 10)};

    read_word(&line);
    mount.device = read_word(&line);
    mount.root = read_word(&line);
    mount.point = read_word(&line);
    return mount;
}

/* `path` lies within `from`. Returns the same place within `to`. */
static char *transpose(const char *path, const char *from, const char *to) {
    const char *rest = path + strlen(from);

    rest += *rest == '/';
    return *rest ? format("%s/%s", text_equal(to, "/") ? "" : to, rest) : text_copy(to);
}

/* An alias that something else covers already, as the overlay does the first, is left alone. */
static int cover(int real, const char *part, const char *alias) {
    cleanup(closep) int target = open(alias, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat shown, original;

    if (fstat(target, &shown) < 0 || fstatat(real, part, &original, AT_SYMLINK_NOFOLLOW) < 0 ||
        shown.st_dev != original.st_dev || shown.st_ino != original.st_ino)
        return 0;
    cleanup(closep) int source = beneath_open(AT_FDCWD, part, O_PATH);
    cleanup(freep) char *from = format("/proc/self/fd/%d", source), *to = format("/proc/self/fd/%d", target);
    if (mount(from, to, NULL, MS_BIND, NULL) < 0)
        return log_error(-errno, "cannot cover %s, which also shows the directory: %m", alias);
    return 0;
}

static int cover_if_alias(int real, const char *origin, const struct mount *mount) {
    bool shows_all = path_within(origin, mount->root);

    if (!shows_all && !path_within(mount->root, origin))
        return 0;
    cleanup(freep) char *part = shows_all ? text_copy(".") : transpose(mount->root, origin, ".");
    cleanup(freep) char *alias = shows_all ? transpose(origin, mount->root, mount->point) : text_copy(mount->point);
    return cover(real, part, alias);
}

int aliases_cover(int real, const char *directory) {
    cleanup(freep) struct mount *mounts = NULL;
    cleanup(freep) char *text = NULL;
    const struct mount *home = NULL;
    size_t count = 0;
    struct statx info;
    int r = statx(real, "", AT_EMPTY_PATH, STATX_MNT_ID, &info) < 0 ? -errno
                                                                    : file_read(MOUNTS, MAX_MOUNTS_BYTES, &text, NULL);

    if (r < 0)
        return log_error(r, "cannot read " MOUNTS ": %s", strerror(-r));
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        *array_append(mounts, count) = read_mount(line);
    for (size_t i = 0; i < count; i++)
        if (mounts[i].id == info.stx_mnt_id && path_within(directory, mounts[i].point))
            home = &mounts[i];
    if (!home)
        return log_error(-ENOENT, "cannot find the mount of %s in " MOUNTS, directory);

    cleanup(freep) char *origin = transpose(directory, home->point, home->root);
    for (size_t i = 0; r == 0 && i < count; i++)
        if (text_equal(mounts[i].device, home->device))
            r = cover_if_alias(real, origin, &mounts[i]);
    return r;
}
