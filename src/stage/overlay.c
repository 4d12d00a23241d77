#include "stage/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "base/log.h"
#include "base/memory.h"
#include "stage/aliases.h"

/*
 * Whatever the kernel's defaults are. Without redirects, a directory that was there before cannot be renamed. Without
 * metacopy and the index, every file in the upper layer is whole. xino keeps the tree on one device for `find` and
 * `du`.
 */
#define FEATURES "redirect_dir=on,metacopy=off,index=off,nfs_export=off,xino=auto"

/* Where trusted attributes are hidden or lost, a renamed directory would look empty and a recreated one merged. */
#define WITNESS "trusted.agentmon.stage"

static int check_store(const struct stage *stage) {
    struct statfs store;

    if (fstatfs(stage->fd, &store) < 0 || store.f_type == OVERLAYFS_SUPER_MAGIC ||
        fsetxattr(stage->fd, WITNESS, "y", 1, 0) < 0)
        return log_error(-ENOTSUP, "%.*s cannot hold an overlay's upper layer; mount ext4, XFS, btrfs or tmpfs there",
                         (int)(strrchr(stage->path, '/') - stage->path), stage->path);
    return 0;
}

int overlay_enter(const struct stage *stage) {
    const char *directory = json_text(stage->fields, "directory");
    cleanup(freep) char *options =
        format("lowerdir=.,upperdir=%s/" STAGE_UPPER ",workdir=%s/" STAGE_WORK "," FEATURES, stage->path, stage->path);
    struct statfs outer, staged;
    struct stat before, after;
    int r = check_store(stage);

    if (r < 0)
        return r;
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return log_error(-errno, "cannot make a mount namespace: %m");
    cleanup(closep) int real = open(".", O_PATH | O_CLOEXEC);
    if (real < 0 || fstatfs(real, &outer) < 0 || fstat(real, &before) < 0)
        return log_error(-errno, "cannot read %s: %m", directory);
    unsigned long flags = MS_NOSUID | MS_NODEV | (outer.f_flags & ST_NOEXEC ? MS_NOEXEC : 0) |
                          (outer.f_flags & ST_RDONLY ? MS_RDONLY : 0);
    if (mount("agentmon-stage", ".", "overlay", flags, options) < 0)
        return log_error(-errno, "cannot mount an overlay on %s: %m; the kernel's log may say why", directory);
    if (chdir(directory) < 0 || statfs(".", &staged) < 0 || stat(".", &after) < 0 ||
        staged.f_type != OVERLAYFS_SUPER_MAGIC || after.st_dev == before.st_dev)
        return log_error(-ESTALE, "%s was moved while it was being staged", directory);
    return aliases_cover(real, directory);
}

/* Leaves `ret` alone if there is no such mark. The buffer is not on the stack, since the callers recurse. */
static int read_mark(int fd, const char *name, char **ret) {
    cleanup(freep) char *value = must(malloc(PATH_MAX));
    ssize_t size = fgetxattr(fd, name, value, PATH_MAX);

    if (size >= 0)
        *ret = must(strndup(value, size));
    return size >= 0 || errno == ENODATA ? 0 : -errno;
}

static int read_directory_marks(int upper, struct node *node) {
    cleanup(freep) char *path = tree_path(node), *opaque = NULL;
    cleanup(closep) int fd = beneath_open(upper, path, O_RDONLY | O_DIRECTORY);
    int r = fd < 0 ? fd : read_mark(fd, "trusted.overlay.opaque", &opaque) ?: read_mark(fd, "trusted.overlay.redirect", &node->redirect);

    node->is_opaque = opaque && text_equal(opaque, "y");
    return r < 0 ? log_error(r, "cannot read %s in the stage: %s", path, strerror(-r)) : 0;
}

/* The other form of whiteout, an empty file with an attribute, is one that overlayfs never makes. */
static int read_marks(int upper, struct node *node) {
    int r = S_ISDIR(node->facts.mode) ? read_directory_marks(upper, node) : 0;

    node->is_whiteout = S_ISCHR(node->facts.mode) && node->facts.size == 0;
    for (size_t i = 0; r == 0 && i < node->child_count; i++)
        r = read_marks(upper, node->children[i]);
    return r;
}

int overlay_scan(const struct stage *stage, int upper, struct node **ret) {
    cleanup(freep) char *label = path_join(stage->path, STAGE_UPPER);
    cleanup(tree_freep) struct node *tree = NULL;

    if (fgetxattr(stage->fd, WITNESS, NULL, 0) < 0)
        return log_error(
            -errno, "cannot read the extended attributes of %s: that takes CAP_SYS_ADMIN, and a copy must keep them",
            stage->path);
    int r = tree_scan(upper, label, &tree) ?: read_marks(upper, tree);
    if (r == 0)
        *ret = take_ptr(tree);
    return r;
}
