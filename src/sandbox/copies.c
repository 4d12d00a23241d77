#include "sandbox/copies.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "agentmon/own_copies.h"
#include "base/log.h"
#include "base/text.h"
#include "control/protocol.h"

#define COPIES_IN_STATE "copies"
#define COPIES_IN_HOME ".cache/agentmon/copies"
#define MAX_COPIED_BYTES (256 << 20)

static struct owner caller(void) {
    return (struct owner){geteuid(), getegid()};
}

static void act_as(struct owner owner) {
    setfsgid(owner.gid);
    setfsuid(owner.uid);
}

static int open_original(const struct copies_plan *plan, struct own_copy copy, struct copies *copies) {
    cleanup(closep) int home = open(plan->home, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const char *name = basename(copy.path);
    cleanup(freep) char *above = must(strndup(copy.path, name - copy.path));
    struct placeholder file;

    if (home < 0)
        return -errno;
    if (copy.is_directory)
        return mounts_make_directory(home, copy.path, 0700, plan->owner);
    cleanup(closep) int parent = mounts_make_directory(home, above, 0700, plan->owner);
    int r = parent < 0 ? parent : placeholder_open(parent, name, &file);

    if (r < 0)
        return r;
    *array_append(copies->files, copies->file_count) = file;
    r = fcntl(file.fd, F_DUPFD_CLOEXEC, 0);
    return r < 0 ? -errno : r;
}

/*
 * Root's lie in the state directory, where a guard keeps every agent from the others'. They lie deeper there than that
 * guard looks from the root of a mount, so an agent can use its own.
 */
static int open_store(const struct copies_plan *plan, const struct copies *copies) {
    bool is_root = geteuid() == 0;
    cleanup(closep) int base =
        open(is_root ? copies->store ?: STATE_DIRECTORY : plan->home, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (base < 0)
        return -errno;
    cleanup(freep) char *path = format("%s/%s/%s/" COPIES_PREFIX "%u", is_root ? COPIES_IN_STATE : COPIES_IN_HOME,
                                       plan->workspace, plan->workload, plan->owner.uid);
    return mounts_make_directory(base, path, 0700, caller());
}

/* It gets its name only once it is whole, and not if another run was quicker. */
static int seed(int store, const char *name, int original, struct owner owner) {
    cleanup(freep) char *draft = format(".draft-%d", getpid());
    cleanup(closep) int fd = openat(store, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    ssize_t size = fd < 0 ? -1 : sendfile(fd, original, NULL, MAX_COPIED_BYTES + 1);
    int r = size > MAX_COPIED_BYTES ? -EFBIG : 0;

    if (r == 0 && (size < 0 || fchown(fd, owner.uid, owner.gid) < 0 || fsync(fd) < 0 ||
                   (linkat(store, draft, store, name, 0) < 0 && errno != EEXIST)))
        r = -errno;
    unlinkat(store, draft, 0);
    return r;
}

static int open_copy(const struct copies_plan *plan, struct own_copy copy, int original, const struct copies *copies) {
    cleanup(closep) int store = open_store(plan, copies);
    cleanup(freep) char *name = text_copy(copy.path);

    if (store < 0)
        return store;
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '-';
    if (copy.is_directory)
        return mounts_make_directory(store, name, 0700, plan->owner);
    int fd = mounts_open(store, name, O_PATH);
    return fd != -ENOENT ? fd : seed(store, name, original, plan->owner) ?: mounts_open(store, name, O_PATH);
}

int copies_mount(const struct copies_plan *plan, struct own_copy copy, struct copies *copies) {
    cleanup(freep) char *path = format("%s/%s", plan->home, copy.path);

    if (path_within(plan->workdir, path))
        return log_error(-EINVAL, "the work directory cannot lie in %s, since an agent gets its own", path);
    /* As the user, so that nothing in a home directory can turn root's rights on another file. */
    act_as(plan->owner);
    cleanup(closep) int original = open_original(plan, copy, copies);
    act_as(caller());

    /* The agent has no home directory, or could not make it there either. */
    if (original == -ENOENT || original == -ENOTDIR || original == -EACCES || original == -EROFS)
        return 0;
    if (original == -ELOOP)
        return log_error(0, "%s leads through a link, so the agent has no copy of its own, and cannot write it", path);
    cleanup(closep) int own = original < 0 ? -1 : open_copy(plan, copy, original, copies);
    int r = original < 0 ? original : own < 0 ? own : mounts_bind(own, original);
    return r < 0 ? log_error(r, "cannot give the agent its own %s: %s", path, strerror(-r)) : 0;
}

void copies_release(struct copies *copies) {
    while (copies->file_count)
        placeholder_release(&copies->files[--copies->file_count]);
    free(copies->files);
}
