/* Actions on files and their attributes. */

#include <liburing.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "attempt.h"

#define ATTRIBUTE "user.note"
#define ACL "system.posix_acl_access"

ACTION(read) {
    return open(word[0], O_RDONLY);
}

/* Only opens the file, unless it is given a text. */
ACTION(write) {
    int fd = open(word[0], O_WRONLY | O_APPEND);

    return fd < 0 || !word[1] ? fd : write(fd, word[1], strlen(word[1]));
}

ACTION(update) {
    return open(word[0], O_RDWR);
}

ACTION(create) {
    return open(word[0], O_WRONLY | O_CREAT | O_EXCL, 0644);
}

ACTION(readlink) {
    char target[PATH_MAX];

    return readlink(word[0], target, sizeof(target));
}

ACTION(remove) {
    return remove(word[0]);
}

ACTION(mkdir) {
    return mkdir(word[0], 0755);
}

ACTION(chdir) {
    return chdir(word[0]);
}

/* Makes and enters this many directories, each inside the last. */
ACTION(descend) {
    for (long left = number(word[0]); left > 0; left--)
        if (mkdir("d", 0755) < 0 || chdir("d") < 0)
            return -1;
    return 0;
}

ACTION(link) {
    return link(word[0], word[1]);
}

ACTION(rename) {
    return rename(word[0], word[1]);
}

ACTION(exchange) {
    return renameat2(AT_FDCWD, word[0], AT_FDCWD, word[1], RENAME_EXCHANGE);
}

ACTION(chown) {
    return chown(word[0], 1, 1);
}

ACTION(touch) {
    return utimensat(AT_FDCWD, word[0], NULL, 0);
}

ACTION(backdate) {
    return utimensat(AT_FDCWD, word[0], (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}, 0);
}

/* Whatever becomes of the first file, answers for the second. */
ACTION(backdate_after) {
    attempt_backdate(word);
    return attempt_backdate(word + 1);
}

ACTION(touch_open_file) {
    return futimens(open(word[0], O_RDONLY), NULL);
}

ACTION(set_attribute) {
    return setxattr(word[0], ATTRIBUTE, "x", 1, 0);
}

ACTION(set_attribute_of_open_file) {
    return fsetxattr(open(word[0], O_RDONLY), ATTRIBUTE, "x", 1, 0);
}

ACTION(remove_attribute) {
    return removexattr(word[0], ATTRIBUTE);
}

static int set_by_ring(struct io_uring *ring, const char *path, const char *name) {
    struct io_uring_cqe *completion;

    io_uring_prep_setxattr(io_uring_get_sqe(ring), name, "x", path, 0, 1);
    io_uring_submit(ring);
    int result = io_uring_wait_cqe(ring, &completion) ?: completion->res;
    io_uring_cq_advance(ring, 1);
    return result;
}

/* A worker that is older than its owner's credentials borrows them for each request, as overlayfs borrows others. */
ACTION(set_attribute_by_ring) {
    struct io_uring ring;
    int result = io_uring_queue_init(1, &ring, 0);

    if (result == 0) {
        io_uring_register_iowq_max_workers(&ring, (unsigned[]){1, 1});
        set_by_ring(&ring, "no-such-file", word[1]);
        prctl(PR_SET_KEEPCAPS, 1);
        result = set_by_ring(&ring, word[0], word[1]);
    }
    errno = -result;
    return result;
}

ACTION(set_acl) {
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } acl = {{POSIX_ACL_XATTR_VERSION},
             {{ACL_USER_OBJ, 6, 0}, {ACL_USER, 6, 1}, {ACL_GROUP_OBJ, 4, 0}, {ACL_MASK, 6, 0}, {ACL_OTHER, 4, 0}}};

    return setxattr(word[0], ACL, &acl, sizeof(acl), 0);
}

ACTION(remove_acl) {
    return removexattr(word[0], ACL);
}

static long add_flag(const char *path, int flag) {
    int fd = open(path, O_RDONLY), flags;

    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) < 0)
        return -1;
    flags |= flag;
    return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

ACTION(chattr) {
    return add_flag(word[0], FS_NODUMP_FL);
}

/* file_setattr(2), which older headers lack. Its struct begins with the flags. */
ACTION(chattr_by_path) {
    __u64 attributes[3] = {FS_XFLAG_NODUMP};

    return syscall(469, AT_FDCWD, word[0], attributes, sizeof(attributes), 0);
}

ACTION(make_immutable) {
    return add_flag(word[0], FS_IMMUTABLE_FL);
}
