#include "stage/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

int beneath_open(int root, const char *path, int flags) {
    return file_open_resolving(root, path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

int beneath_open_file(int root, const char *path) {
    cleanup(closep) int found = beneath_open(root, path, O_PATH);
    struct stat info;

    if (found < 0)
        return found;
    if (fstat(found, &info) < 0 || !S_ISREG(info.st_mode))
        return -EINVAL;
    cleanup(freep) char *again = format("/proc/self/fd/%d", found);
    int fd = open(again, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int beneath_open_parent(int root, const char *path, const char **ret_name) {
    const char *slash = strrchr(path, '/');
    cleanup(freep) char *parent = slash ? must(strndup(path, slash - path)) : NULL;

    *ret_name = slash ? slash + 1 : path;
    return beneath_open(root, parent ?: ".", O_PATH | O_DIRECTORY);
}

/* Wraps round past the year 2262, which no comparison minds. */
static int64_t nanoseconds(struct statx_timestamp time) {
    return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

int facts_at(int directory, const char *name, struct facts *ret) {
    struct statx info;

    if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, &info) < 0)
        return -errno;
    if ((info.stx_attributes & STATX_ATTR_MOUNT_ROOT) && !text_equal(name, "."))
        return -EXDEV;
    *ret = (struct facts){
        .mode = info.stx_mode,
        .uid = info.stx_uid,
        .gid = info.stx_gid,
        .links = info.stx_nlink,
        .inode = info.stx_ino,
        .size = S_ISCHR(info.stx_mode) ? (uint64_t)info.stx_rdev_major << 32 | info.stx_rdev_minor : info.stx_size,
        .modified = nanoseconds(info.stx_mtime),
        .changed = nanoseconds(info.stx_ctime),
    };
    return 0;
}

int beneath_facts(int root, const char *path, struct facts *ret) {
    const char *name;
    cleanup(closep) int parent = beneath_open_parent(root, path, &name);

    return parent < 0 ? parent : facts_at(parent, name, ret);
}

int beneath_read_link(int root, const char *path, char **ret) {
    const char *name;
    cleanup(closep) int parent = beneath_open_parent(root, path, &name);
    char target[PATH_MAX];

    if (parent < 0)
        return parent;
    ssize_t size = readlinkat(parent, name, target, sizeof(target));
    if (size < 0)
        return -errno;
    *ret = must(strndup(target, size));
    return 0;
}

bool beneath_is_gone(int error) {
    return error == -ENOENT || error == -ENOTDIR || error == -ELOOP || error == -EXDEV;
}

bool beneath_is_empty(int parent, const char *name) {
    int fd = beneath_open(parent, name, O_RDONLY | O_DIRECTORY);
    cleanup(closedirp) DIR *directory = fd < 0 ? NULL : must(fdopendir(fd));

    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            return false;
    return directory;
}

static int remove_flat(int directory, const char *name) {
    if (unlinkat(directory, name, 0) == 0 || errno == ENOENT)
        return 0;
    return errno == EISDIR && unlinkat(directory, name, AT_REMOVEDIR) == 0 ? 0 : -errno;
}

/*
 * One pass over `name`, which is `top` itself or lies in it. Returns 1 if it held anything. Full directories further
 * down move up into `top`: flattening a tree needs neither long paths nor many descriptors.
 */
static int remove_one_level(int top, const char *name) {
    int fd = beneath_open(top, name, O_RDONLY | O_DIRECTORY), found = 0;

    if (fd < 0)
        return fd;
    cleanup(closedirp) DIR *directory = must(fdopendir(fd));
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        int r = remove_flat(fd, entry->d_name);
        if (r == -ENOTEMPTY && text_equal(name, ".")) {
            r = remove_one_level(top, entry->d_name);
            r = r < 0 ? r : remove_flat(top, entry->d_name);
        } else if (r == -ENOTEMPTY) {
            cleanup(freep) char *fresh = format("%08x%08x", arc4random(), arc4random());

            r = renameat(fd, entry->d_name, top, fresh) < 0 ? -errno : 0;
        }
        if (r < 0)
            return r;
        found = 1;
    }
    return found;
}

int beneath_empty(int directory) {
    int r;

    do
        r = remove_one_level(directory, ".");
    while (r > 0);
    return r;
}

int beneath_remove(int directory, const char *name) {
    int r = remove_flat(directory, name);

    if (r != -ENOTEMPTY)
        return r;
    cleanup(closep) int top = beneath_open(directory, name, O_PATH | O_DIRECTORY);
    return top < 0 ? top : beneath_empty(top) ?: remove_flat(directory, name);
}

char *path_join(const char *directory, const char *name) {
    return text_equal(directory, ".") ? text_copy(name) : format("%s/%s", directory, name);
}

bool facts_same_access(const struct facts *a, const struct facts *b) {
    return a->mode == b->mode && a->uid == b->uid && a->gid == b->gid;
}

bool facts_same_file(const struct facts *a, const struct facts *b) {
    if (S_ISDIR(a->mode))
        return S_ISDIR(b->mode) && a->inode == b->inode;
    return a->inode == b->inode && facts_same_access(a, b) && a->size == b->size && a->modified == b->modified;
}

/* The time of change also moves when another name of the file comes or goes. */
bool facts_untouched(const struct facts *a, const struct facts *b) {
    return facts_same_file(a, b) && (S_ISDIR(a->mode) || a->links > 1 || b->links > 1 || a->changed == b->changed);
}
