#include "sandbox/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/own_places.h"

/* One of the directories, before and after it is covered. */
struct cover {
    char *path;
    int hosts, own;
};

static void cover_release(struct cover *cover) {
    free(cover->path);
    closep(&cover->hosts);
    closep(&cover->own);
}

/* NULL if this host lacks it, or it is a link to an earlier one. */
static char *real_directory(size_t index) {
    cleanup(freep) char *path = realpath(temporary_directories[index], NULL);

    for (size_t i = 0; path && i < index; i++) {
        cleanup(freep) char *earlier = realpath(temporary_directories[i], NULL);

        if (earlier && path_within(path, earlier))
            return NULL;
    }
    return take_ptr(path);
}

/* The one that is or holds `path`, or NULL. */
static char *directory_over(const char *path) {
    for (size_t i = 0; i < TEMPORARY_DIRECTORY_COUNT; i++) {
        cleanup(freep) char *directory = real_directory(i);

        if (directory && path_within(path, directory))
            return take_ptr(directory);
    }
    return NULL;
}

bool temporary_covers(const char *path) {
    cleanup(freep) char *directory = directory_over(path);

    return directory;
}

int temporary_check_workdir(const char *workdir) {
    cleanup(freep) char *directory = directory_over(workdir);

    if (directory && text_equal(directory, workdir))
        return log_error(-EINVAL, "%s cannot be the work directory, since an agent gets its own; use one inside it",
                         workdir);
    return 0;
}

/* Files in memory count towards the agent's limit. A full disk is a kinder end than the kill at that limit. */
static uint64_t size_for(const struct temporary_plan *plan) {
    uint64_t share = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;

    return plan->memory ? MIN(share, (plan->memory + 1) / 2) : share;
}

/* Nothing but this process has written there yet. */
static int make_mount_point(const struct cover *cover, const char *relative, bool is_directory, struct owner owner) {
    const char *slash = strrchr(relative, '/'), *name = slash ? slash + 1 : relative;
    cleanup(freep) char *above = must(strndup(relative, name - relative));
    cleanup(closep) int parent = mounts_make_directory(cover->own, above, 0755, owner);

    if (parent < 0)
        return parent;
    if ((is_directory ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0600, 0)) < 0)
        return -errno;
    return mounts_open(parent, name, O_PATH);
}

static int share(const struct cover *cover, const char *path, struct owner owner) {
    const char *relative = path + strlen(cover->path) + 1;
    cleanup(closep) int source = mounts_open(cover->hosts, relative, O_PATH);
    struct stat info;

    if (source < 0)
        return source;
    if (fstat(source, &info) < 0)
        return -errno;
    cleanup(closep) int target = make_mount_point(cover, relative, S_ISDIR(info.st_mode), owner);
    return target < 0 ? target : mounts_bind(source, target);
}

static bool lies_below(const char *path, const char *directory) {
    return path_within(path, directory) && !text_equal(path, directory);
}

/* Whether another of the paths brings this one along. */
static bool is_brought(const struct cover *cover, const char *const *paths, size_t count, size_t index) {
    for (size_t i = 0; i < count; i++)
        if (lies_below(paths[i], cover->path) &&
            (lies_below(paths[index], paths[i]) || (i < index && text_equal(paths[index], paths[i]))))
            return true;
    return false;
}

static int share_all(const struct cover *cover, const struct temporary_plan *plan) {
    size_t count = plan->shared_count + 1;
    cleanup(freep) const char **paths = must(calloc(count, sizeof(*paths)));

    for (size_t i = 0; i < count; i++)
        paths[i] = i ? plan->shared[i - 1] : plan->workdir;
    for (size_t i = 0; i < count; i++) {
        if (!lies_below(paths[i], cover->path) || is_brought(cover, paths, count, i))
            continue;
        int r = share(cover, paths[i], plan->owner);

        if (r == -ELOOP && i > 0)
            log_line("the agent does not see the host's %s, which leads through a link; name its real path", paths[i]);
        else if (r < 0 && (i == 0 || (r != -ENOENT && r != -ENOTDIR)))
            return log_error(r, "cannot show %s to the agent: %s", paths[i], strerror(-r));
    }
    /* An empty one, for its caches. */
    if (plan->home && lies_below(plan->home, cover->path))
        closep(&(int){mounts_make_directory(cover->own, plan->home + strlen(cover->path), 0700, plan->owner)});
    return 0;
}

static int replace(size_t index, const struct temporary_plan *plan) {
    cleanup(cover_release) struct cover cover = {real_directory(index), -1, -1};
    cleanup(freep) char *options = format("mode=1777,size=%" PRIu64, size_for(plan));

    if (!cover.path)
        return 0;
    if ((cover.hosts = open(cover.path, O_PATH | O_CLOEXEC)) < 0 ||
        mount("agentmon", cover.path, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0 ||
        (cover.own = open(cover.path, O_PATH | O_CLOEXEC)) < 0)
        return log_error(-errno, "cannot give the agent its own %s: %m", cover.path);
    return share_all(&cover, plan);
}

int temporary_mount(const struct temporary_plan *plan) {
    int r = 0;

    for (size_t i = 0; r == 0 && i < TEMPORARY_DIRECTORY_COUNT; i++)
        r = replace(i, plan);
    return r;
}
