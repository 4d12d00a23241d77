#include "host/network_watch.h"

#include <errno.h>
#include <libgen.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/timer.h"
#include "host/diag.h"
#include "host/network.h"

/* Polled as well, because inotify misses a mount over a file, and a change to a link on the way to it. */
#define POLL_PERIOD SECOND

static const char *const files[] = {RESOLV_CONF,  UPSTREAM_RESOLV_CONF,    PODMAN_NETWORKS,
                                    CNI_NETWORKS, (NODE_ROOT RESOLV_CONF), (NODE_ROOT UPSTREAM_RESOLV_CONF)};

struct network_watch {
    void (*changed)(void *context);
    void *context;
    struct file_version versions[COUNT_OF(files)];
    struct mnl_socket *addresses;
    int inotify;
    sd_event_source *address_source, *file_source, *poll_timer;
};

DEFINE_CLEANUP(struct network_watch *, network_watch_free)

/* Its directory, for a file that is replaced; and the file and its real directory, for a link or a bind mount. */
static void watch_file(const struct network_watch *watch, const char *path) {
    const uint32_t events = IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_DELETE;
    cleanup(freep) char *named = text_copy(path), *real = realpath(path, NULL);

    inotify_add_watch(watch->inotify, path, events);
    inotify_add_watch(watch->inotify, dirname(named), events);
    if (real)
        inotify_add_watch(watch->inotify, dirname(real), events);
}

/* A directory stays the same when a file in it is written, as one is a moment after it was made. */
static void add_entries(const char *directory, struct file_version *version) {
    cleanup(closedirp) DIR *entries = opendir(directory);
    struct stat info;

    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (*entry->d_name != '.' && fstatat(dirfd(entries), entry->d_name, &info, 0) == 0)
            version->size += info.st_size + info.st_ctim.tv_sec + info.st_ctim.tv_nsec;
}

bool network_files_changed(struct network_watch *watch) {
    bool changed = false;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct file_version now = {0};
        struct stat info;

        if (stat(files[i], &info) == 0)
            now = (struct file_version){info.st_dev, info.st_ino, info.st_size, info.st_ctim};
        if (now.inode && S_ISDIR(info.st_mode))
            add_entries(files[i], &now);
        changed |= memcmp(&now, &watch->versions[i], sizeof(now)) != 0;
        watch->versions[i] = now;
    }
    for (size_t i = 0; changed && i < COUNT_OF(files); i++)
        watch_file(watch, files[i]);
    return changed;
}

static int on_poll_due(sd_event_source *timer, uint64_t, void *context) {
    struct network_watch *watch = context;

    if (network_files_changed(watch))
        watch->changed(watch->context);
    timer_arm_in_step(timer, POLL_PERIOD);
    return 0;
}

static int on_files(sd_event_source *, int fd, uint32_t, void *context) {
    struct network_watch *watch = context;
    char ignored[4096];

    while (read(fd, ignored, sizeof(ignored)) > 0)
        continue;
    if (network_files_changed(watch))
        watch->changed(watch->context);
    return 0;
}

static int on_addresses(sd_event_source *, int fd, uint32_t, void *context) {
    struct network_watch *watch = context;

    /* The facts are read afresh, so it matters neither what the messages say nor that some were lost. */
    while (recv(fd, NULL, 0, 0) >= 0 || errno == ENOBUFS)
        continue;
    watch->changed(watch->context);
    return 0;
}

int network_watch(sd_event *loop, void (*changed)(void *context), void *context, struct network_watch **ret) {
    cleanup(network_watch_freep) struct network_watch *watch = allocate(struct network_watch);

    watch->changed = changed;
    watch->context = context;
    /* A host can have run out of these, and then polling is left. */
    watch->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch->inotify >= 0)
        sd_event_add_io(loop, &watch->file_source, watch->inotify, EPOLLIN, on_files, watch);
    network_files_changed(watch);

    watch->addresses = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (!watch->addresses ||
        mnl_socket_bind(watch->addresses, RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR, MNL_SOCKET_AUTOPID) < 0)
        return -errno;

    int r = sd_event_add_io(loop, &watch->address_source, mnl_socket_get_fd(watch->addresses), EPOLLIN, on_addresses,
                            watch);
    if (r < 0)
        return r;
    watch->poll_timer = timer_new(loop, on_poll_due, watch);
    timer_arm_in_step(watch->poll_timer, POLL_PERIOD);
    *ret = take_ptr(watch);
    return 0;
}

void network_watch_free(struct network_watch *watch) {
    if (!watch)
        return;
    sd_event_source_disable_unref(watch->poll_timer);
    sd_event_source_disable_unref(watch->address_source);
    sd_event_source_disable_unref(watch->file_source);
    closep(&watch->inotify);
    mnl_socket_closep(&watch->addresses);
    free(watch);
}
