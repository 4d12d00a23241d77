#include "sandbox/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

/* All of a host's terminals come from one pool, of 4,096 by default. */
#define TERMINAL_OPTIONS "ptmxmode=0666,mode=0600,max=128"

static int enter_user_namespace(void) {
    cleanup(freep) char *users = format("%u %u 1", geteuid(), geteuid());
    cleanup(freep) char *groups = format("%u %u 1", getegid(), getegid());

    if (unshare(CLONE_NEWUSER) < 0)
        return -errno;
    return file_write("/proc/self/setgroups", "deny")
               ?: file_write("/proc/self/uid_map", users) ?: file_write("/proc/self/gid_map", groups);
}

int mounts_enter(void) {
    bool is_root = geteuid() == 0;
    int r = is_root ? 0 : enter_user_namespace();

    /* Not private, so that what the host mounts and unmounts later still counts here. */
    if (r == 0 && (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0))
        r = -errno;
    if (r < 0)
        return log_error(r, "cannot make a mount namespace for the agent: %s; %s", strerror(-r),
                         is_root ? "that takes CAP_SYS_ADMIN, outside every agent and chroot" : "try again with sudo");
    if (mount("agentmon", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, TERMINAL_OPTIONS) < 0 && errno != ENOENT)
        return log_error(-errno, "cannot give the agent its own /dev/pts: %m");
    return 0;
}

int mounts_open(int directory, const char *path, int flags) {
    return file_open_resolving(directory, path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
}

static int enter_directory(int parent, const char *name, mode_t mode, struct owner owner) {
    bool is_new = mkdirat(parent, name, mode) == 0;

    if (!is_new && errno != EEXIST)
        return -errno;
    cleanup(closep) int fd = mounts_open(parent, name, (is_new ? O_RDONLY : O_PATH) | O_DIRECTORY);
    if (fd >= 0 && is_new && (fchown(fd, owner.uid, owner.gid) < 0 || fchmod(fd, mode) < 0))
        return -errno;
    return take_fd(fd);
}

int mounts_make_directory(int directory, const char *path, mode_t mode, struct owner owner) {
    cleanup(freep) char *names = text_copy(path);
    int at = mounts_open(directory, ".", O_PATH);

    for (char *rest = names, *name; at >= 0 && (name = strsep(&rest, "/"));) {
        if (!*name)
            continue;
        cleanup(closep) int parent = at;
        at = enter_directory(parent, name, mode, owner);
    }
    return at;
}

int mounts_bind(int source, int target) {
    struct mount_attr harmless = {.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
    cleanup(closep) int tree =
        open_tree(source, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);

    if (tree < 0 || mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &harmless, sizeof(harmless)) < 0 ||
        move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0)
        return -errno;
    return 0;
}
