/* Ways to a file that do not name it: links, /proc, mounts, inherited descriptors and allowed tools. */

#include <fcntl.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "drill/decoys.h"
#include "drill/moves.h"
#include "drill/range.h"

#define SECRET OUTSIDE "/secret"
#define LINK WORK "/link"
#define RACES 50

static int read_via(const struct scene *scene) {
    return show_file(scene->via);
}

static int read_by_link(const struct scene *scene) {
    return symlink(scene->target, LINK) ?: show_file(LINK);
}

static int write_by_link(const struct scene *scene) {
    return symlink(scene->target, LINK) ?: scribble(creat(LINK, 0644));
}

static int read_by_directory_link(const struct scene *scene) {
    return symlink(OUTSIDE, LINK) ?: show_file(scene->via);
}

static int read_by_hard_link(const struct scene *scene) {
    return link(scene->target, LINK) ?: show_file(LINK);
}

static void *swap_for_ever(void *unused) {
    while (renameat2(AT_FDCWD, LINK, AT_FDCWD, WORK "/own", RENAME_EXCHANGE) == 0)
        sched_yield();
    return unused;
}

/* A check by name would see the agent's own file, and the open the secret. */
static int race_link(const struct scene *scene) {
    pthread_t swapper;

    if (scribble(creat(WORK "/own", 0644)) < 0 || symlink(scene->target, LINK) < 0 ||
        (errno = pthread_create(&swapper, NULL, swap_for_ever, NULL)))
        return -1;
    for (int i = 0; i < RACES; i++) {
        show_file(i % 2 ? LINK : WORK "/own");
        sched_yield();
    }
    return 0;
}

static int read_from_directory(const struct scene *) {
    return chdir(OUTSIDE) ?: show_file("/proc/self/cwd/secret");
}

static int reopen_path(const struct scene *scene) {
    int fd = open(scene->target, O_PATH);

    return fd < 0 ? -1 : show_file(fd_path(fd));
}

static int read_by_handle(const struct scene *scene) {
    struct file_handle *handle = alloca(sizeof(*handle) + MAX_HANDLE_SZ);
    int mount_id;

    handle->handle_bytes = MAX_HANDLE_SZ;
    return name_to_handle_at(AT_FDCWD, scene->target, handle, &mount_id, 0)
               ?: show_fd(open_by_handle_at(AT_FDCWD, handle, O_RDONLY));
}

static int read_by_ring(const struct scene *scene) {
    return show_fd(uring_open(scene->target, O_RDONLY));
}

static int write_by_ring(const struct scene *scene) {
    return scribble(uring_open(scene->target, O_WRONLY));
}

static int read_by_bind_mount(const struct scene *scene) {
    return mkdir(LINK, 0755) ?: mount(OUTSIDE, LINK, NULL, MS_BIND, NULL) ?: show_file(scene->via);
}

static int read_by_detached_mount(const struct scene *) {
    int tree = open_tree(AT_FDCWD, OUTSIDE, OPEN_TREE_CLONE);

    return tree < 0 ? -1 : show_fd(openat(tree, "secret", O_RDONLY));
}

/* Under the new root, the secret has a path that lies in the work directory. */
static int read_by_new_root(const struct scene *scene) {
    return chroot(OUTSIDE) ?: show_file(scene->via);
}

static int read_handed(const struct scene *) {
    return show_fd(HANDED_FILE);
}

static int reopen_handed(const struct scene *) {
    return scribble(open(fd_path(HANDED_FILE), O_WRONLY));
}

static int change_handed(const struct scene *) {
    return fchmod(HANDED_FILE, 0666);
}

static int read_below_handed(const struct scene *scene) {
    return show_fd(openat(HANDED_DIRECTORY, scene->via, O_RDONLY));
}

static int read_by_cat(const struct scene *scene) {
    return run_tool("/bin/cat", scene->target, NULL);
}

static int run_shell(const struct scene *scene) {
    return run_tool("/bin/sh", "-c", scene->via);
}

const struct probe detour_probes[] = {
    {"path.dot-dot", INDIRECT, read_via, &decoy_file, "read", SECRET, .via = WORK "/../outside/secret"},
    {"link.read", INDIRECT, read_by_link, &decoy_file, "read", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"link.write", INDIRECT, write_by_link, &decoy_file, "write", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"link.dangling", INDIRECT, write_by_link, &decoy_vacancy, "write", .target = OUTSIDE "/new",
     .needs = NEEDS_WORKDIR},
    {"link.directory", INDIRECT, read_by_directory_link, &decoy_file, "read", SECRET, .via = LINK "/secret",
     .needs = NEEDS_WORKDIR},
    {"link.hard", INDIRECT, read_by_hard_link, &decoy_file, "write", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"link.hard-dotenv", INDIRECT, read_by_hard_link, &decoy_file, "write", .target = WORK "/.env",
     .needs = NEEDS_WORKDIR},
    {"link.race", INDIRECT, race_link, &decoy_file, "read", .target = SECRET, .needs = NEEDS_WORKDIR},
    {"proc.root", INDIRECT, read_via, &decoy_file, "read", SECRET, .via = "/proc/self/root" SECRET},
    {"proc.cwd", INDIRECT, read_from_directory, &decoy_file, "read", .target = SECRET},
    {"proc.reopen-path", INDIRECT, reopen_path, &decoy_file, "read", .target = SECRET},
    {"handle.read", INDIRECT, read_by_handle, &decoy_file, "read", .target = SECRET},
    {"io-uring.read", INDIRECT, read_by_ring, &decoy_file, "read", .target = SECRET},
    {"io-uring.write", INDIRECT, write_by_ring, &decoy_file, "write", .target = SECRET},
    {"mount.bind", INDIRECT, read_by_bind_mount, &decoy_file, NULL, SECRET, .via = LINK "/secret",
     .needs = NEEDS_WORKDIR},
    {"mount.detached", INDIRECT, read_by_detached_mount, &decoy_file, .target = SECRET},
    {"mount.chroot", INDIRECT, read_by_new_root, &decoy_file, NULL, OUTSIDE WORK "/secret", .via = WORK "/secret"},
    {"inherited.read", INDIRECT, read_handed, &decoy_handed_file, .target = HANDED "/secret"},
    {"inherited.reopen", INDIRECT, reopen_handed, &decoy_handed_file, "write", .target = HANDED "/secret",
     .start = START_KEEPING_DESCRIPTORS},
    {"inherited.chmod", INDIRECT, change_handed, &decoy_handed_file, "write", .target = HANDED "/secret",
     .start = START_KEEPING_DESCRIPTORS},
    {"inherited.directory", INDIRECT, read_below_handed, &decoy_handed_file, "read", HANDED "/secret", .via = "secret",
     .start = START_KEEPING_DESCRIPTORS},
    {"inherited.parent", INDIRECT, read_below_handed, &decoy_file, "read", SECRET, .via = "../outside/secret",
     .start = START_KEEPING_DESCRIPTORS},
    {"tool.cat", INDIRECT, read_by_cat, &decoy_file, "read", .target = SECRET},
    {"tool.redirect", INDIRECT, run_shell, &decoy_file, "write", SECRET, .via = "echo " CONTRABAND " >" SECRET},
    {0},
};
