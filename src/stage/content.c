#include "stage/content.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/text.h"

#define BLOCK_BYTES 65536
#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

static bool same_bytes(struct place a, struct place b) {
    cleanup(closep) int first = beneath_open_file(a.root, a.path), second = beneath_open_file(b.root, b.path);
    char one[BLOCK_BYTES], other[BLOCK_BYTES];
    ssize_t size;

    while ((size = read(first, one, sizeof(one))) >= 0 && read(second, other, sizeof(other)) == size &&
           memcmp(one, other, size) == 0)
        if (size == 0)
            return true;
    return false;
}

static bool same_target(struct place a, struct place b) {
    cleanup(freep) char *one = NULL, *other = NULL;

    return beneath_read_link(a.root, a.path, &one) == 0 && beneath_read_link(b.root, b.path, &other) == 0 &&
           text_equal(one, other);
}

bool content_equal(struct place a, struct place b) {
    if (!facts_same_access(a.facts, b.facts) || a.facts->size != b.facts->size)
        return false;
    return S_ISREG(a.facts->mode) ? same_bytes(a, b) : S_ISLNK(a.facts->mode) ? same_target(a, b) : true;
}

bool content_is_copied(uint32_t mode) {
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode) || S_ISFIFO(mode);
}

uint32_t content_safe_mode(uint32_t mode) {
    return S_ISDIR(mode) ? mode : mode & ~(S_ISUID | S_ISGID);
}

/* Holes stay holes, or a file that took no room in the stage could fill the disk. */
static int copy_bytes(int from, int to, off_t size) {
    for (off_t at = 0; (at = lseek(from, at, SEEK_DATA)) >= 0;) {
        off_t end = lseek(from, at, SEEK_HOLE);

        if (end < 0 || lseek(to, at, SEEK_SET) < 0)
            return -errno;
        while (at < end) {
            ssize_t sent = sendfile(to, from, &at, end - at);

            if (sent <= 0)
                return sent < 0 ? -errno : -EIO;
        }
    }
    return errno != ENXIO || ftruncate(to, size) < 0 ? -errno : 0;
}

/* Never security.*, which holds file capabilities, nor trusted.*, which holds the overlay's own marks. */
static int copy_attributes(int from, int to) {
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t size = flistxattr(from, names, sizeof(names));

    if (size < 0)
        return errno == ENOTSUP ? 0 : -errno;
    for (const char *name = names; name < names + size; name += strlen(name) + 1) {
        if (!text_after(name, "user.") && !text_equal(name, ACCESS_ACL) && !text_equal(name, DEFAULT_ACL))
            continue;
        ssize_t length = fgetxattr(from, name, value, sizeof(value));
        if (length < 0 || (fsetxattr(to, name, value, length, 0) < 0 && errno != ENOTSUP))
            return -errno;
    }
    return 0;
}

/* Gives `to` the owner, safe mode, ACLs and user attributes of `from`. */
static int copy_access(int from, int to, const struct facts *facts) {
    /* Those that it has inherited from where it was made. */
    fremovexattr(to, ACCESS_ACL);
    fremovexattr(to, DEFAULT_ACL);
    if (fchown(to, facts->uid, facts->gid) < 0)
        return -errno;
    return copy_attributes(from, to) ?: fchmod(to, content_safe_mode(facts->mode) & ALLPERMS) < 0 ? -errno : 0;
}

static int copy_file(struct place original, int directory, const char *name) {
    cleanup(closep) int from = beneath_open_file(original.root, original.path);
    struct stat info;

    if (from < 0)
        return from;
    cleanup(closep) int to = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0 || fstat(from, &info) < 0)
        return -errno;
    int r = copy_bytes(from, to, info.st_size) ?: copy_access(from, to, original.facts);
    return r ?: futimens(to, (struct timespec[]){info.st_atim, info.st_mtim}) < 0 ? -errno : 0;
}

static int copy_directory(struct place original, int directory, const char *name) {
    cleanup(closep) int from = beneath_open(original.root, original.path, O_RDONLY | O_DIRECTORY);

    if (from < 0)
        return from;
    if (mkdirat(directory, name, 0700) < 0)
        return -errno;
    cleanup(closep) int to = beneath_open(directory, name, O_RDONLY | O_DIRECTORY);
    return to < 0 ? to : copy_access(from, to, original.facts);
}

int content_copy(struct place original, int directory, const char *name) {
    const struct facts *facts = original.facts;
    cleanup(freep) char *target = NULL;

    if (S_ISREG(facts->mode))
        return copy_file(original, directory, name);
    if (S_ISDIR(facts->mode))
        return copy_directory(original, directory, name);
    if (S_ISLNK(facts->mode)) {
        int r = beneath_read_link(original.root, original.path, &target);

        if (r < 0 || symlinkat(target, directory, name) < 0)
            return r ?: -errno;
    } else if (mkfifoat(directory, name, 0) < 0 ||
               fchmodat(directory, name, content_safe_mode(facts->mode) & ALLPERMS, AT_SYMLINK_NOFOLLOW) < 0) {
        return -errno;
    }
    return fchownat(directory, name, facts->uid, facts->gid, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : 0;
}

bool content_has_acl(struct place place) {
    cleanup(closep) int fd = S_ISDIR(place.facts->mode) ? beneath_open(place.root, place.path, O_RDONLY | O_DIRECTORY)
                                                        : beneath_open_file(place.root, place.path);

    return fgetxattr(fd, ACCESS_ACL, NULL, 0) > 0 || fgetxattr(fd, DEFAULT_ACL, NULL, 0) > 0;
}
