#include "host/namespaces.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "host/cgroup.h"

static void open_network(void *context, pid_t thread) {
    int *found = context;

    if (*found >= 0)
        return;
    cleanup(freep) char *name = format("/proc/%d/ns/net", thread);
    *found = open(name, O_RDONLY | O_CLOEXEC);
}

int cgroup_open_network(const char *path) {
    int found = -1;

    cgroup_visit_threads(path, open_network, &found);
    return found < 0 ? -ENOENT : found;
}

static void open_other_network(void *context, pid_t thread) {
    int *found = context, fd = -1;
    struct stat its, own;

    if (*found >= 0)
        return;
    open_network(&fd, thread);
    if (fd >= 0 && fstat(fd, &its) == 0 && stat("/proc/self/ns/net", &own) == 0 && its.st_ino != own.st_ino)
        *found = take_fd(fd);
    closep(&fd);
}

int cgroup_open_other_network(const char *path) {
    int found = -ENOENT;

    cgroup_visit_threads(path, open_other_network, &found);
    return found;
}

static void open_other_root(void *context, pid_t thread) {
    int *found = context;
    struct stat own, host;

    if (*found >= 0)
        return;
    cleanup(freep) char *name = format("/proc/%d/root", thread);
    cleanup(closep) int root = open(name, O_PATH | O_CLOEXEC);
    /* The daemon's own root is not the host's when it runs in a pod. */
    if (root >= 0 && fstat(root, &own) == 0 && stat("/proc/1/root", &host) == 0 &&
        (own.st_dev != host.st_dev || own.st_ino != host.st_ino))
        *found = take_fd(root);
}

int cgroup_open_container_root(const char *path) {
    int found = -ENOENT;

    cgroup_visit_threads(path, open_other_root, &found);
    return found;
}

void container_roots_open(const char *path, uint64_t after, struct container_roots *ret) {
    cleanup(freep) char *name = format("%s%s", cgroup_root(), path);
    cleanup(closedirp) DIR *directory = opendir(name);

    *ret = (struct container_roots){0};
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (entry->d_type != DT_DIR || entry->d_name[0] == '.' || entry->d_ino <= after)
            continue;
        cleanup(freep) char *child = format("%s/%s", path, entry->d_name);
        int root = cgroup_open_container_root(child);

        if (root >= 0) {
            *array_append(ret->fds, ret->count) = root;
            ret->newest = MAX(ret->newest, entry->d_ino);
        }
    }
}

void container_roots_release(struct container_roots *roots) {
    for (size_t i = 0; i < roots->count; i++)
        close(roots->fds[i]);
    free(roots->fds);
}
