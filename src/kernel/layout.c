/*
 * Pins, which keep maps and programs in force while no daemon runs:
 *
 *     PIN_ROOT/vLAYOUT/maps/NAME
 *     PIN_ROOT/vLAYOUT/links-BUILD/PROGRAM
 */

#include <glob.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"

#define DETACH_PATIENCE (30 * SECOND)

/* To change a map's key, value or meaning, raise this and that map's `since`; with `rules`, that of `settings` too. */
#define LAYOUT 3

/* A map is taken over from any layout that is at least `since`. Otherwise it starts empty, and the daemon refills it.
 */
static const struct {
    const char *name;
    int since;
} pinned_maps[] = {
    /* Only the kernel knows what these hold, so they can never be rebuilt. */
    {"standings", 0}, {"ring", 0},      {"bookmark", 0},      {"bindings", 0},        {"levels", 0},

    {"labels", 1},    {"histories", 2}, {"rules", 1},         {"own_sockets", 1},     {"settings", 3},
    {"traffics", 3},  {"addresses", 3}, {"address_order", 3}, {"sockets", 3},         {"hellos", 2},
    {"dialogues", 2}, {"set_ups", 3},   {"ipc_makers", 3},    {"own_directories", 3},
};

bool layout_pins_map(const char *name) {
    for (size_t i = 0; i < COUNT_OF(pinned_maps); i++)
        if (text_equal(pinned_maps[i].name, name))
            return true;
    return false;
}

static int mount_bpf_fs(void) {
    struct statfs info;

    if (statfs(BPF_FS, &info) == 0 && info.f_type == BPF_FS_MAGIC)
        return 0;
    if (mount("bpf", BPF_FS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=0700") < 0)
        return log_error(-errno, "cannot mount the BPF file system on " BPF_FS ": %m");
    return 0;
}

static long newest_layout(void) {
    cleanup(closedirp) DIR *directory = opendir(PIN_ROOT);
    long newest = -1;

    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        long layout = entry->d_name[0] == 'v' ? strtol(entry->d_name + 1, NULL, 10) : -1;
        if (layout > newest)
            newest = layout;
    }
    return newest;
}

static int adopt_map(struct bpf_map *map, int since) {
    for (int layout = LAYOUT; layout >= since; layout--) {
        cleanup(freep) char *path = format(PIN_ROOT "/v%d/maps/%s", layout, bpf_map__name(map));
        cleanup(closep) int fd = bpf_obj_get(path);

        if (fd == -ENOENT)
            continue;
        int r = fd < 0 ? fd : bpf_map__reuse_fd(map, fd);
        return r < 0 ? log_error(r, "cannot take over %s: %s", path, strerror(-r)) : 0;
    }
    return 0;
}

int layout_adopt_maps(struct bpf_object *object) {
    int r = mount_bpf_fs();
    long newest = newest_layout();

    if (newest > LAYOUT)
        return log_error(-EPROTO,
                         "a newer agentmon has left layout %ld in " PIN_ROOT ", and this one knows only up to %d; "
                         "its rules stay in force: run the newer release",
                         newest, LAYOUT);
    for (size_t i = 0; r >= 0 && i < COUNT_OF(pinned_maps); i++)
        r = adopt_map(bpf_object__find_map_by_name(object, pinned_maps[i].name), pinned_maps[i].since);
    return r;
}

bool layout_has_link(const char *build, const char *program) {
    cleanup(freep) char *path = format(PIN_ROOT "/v%d/links-%s/%s", LAYOUT, build, program);

    return access(path, F_OK) == 0;
}

static int pin(int fd, const char *directory, const char *name) {
    cleanup(freep) char *path = format("%s/%s", directory, name);

    mkdir(directory, 0700);
    int r = bpf_obj_pin(fd, path);
    return r < 0 && r != -EEXIST ? log_error(r, "cannot pin %s: %s", path, strerror(-r)) : 0;
}

static int remove_all_but(const char *parent, const char *kept, const char *also_kept) {
    cleanup(closedirp) DIR *directory = opendir(parent);

    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        cleanup(freep) char *path = format("%s/%s", parent, entry->d_name);

        if (entry->d_name[0] != '.' && !text_equal(path, kept) && !text_equal(path, also_kept) &&
            directory_remove(path) < 0)
            return log_error(-errno, "cannot remove the earlier pins in %s: %m", path);
    }
    return 0;
}

int layout_commit(const struct hooks *hooks, const char *build) {
    cleanup(freep) char *layout = format(PIN_ROOT "/v%d", LAYOUT);
    cleanup(freep) char *maps = format("%s/maps", layout);
    cleanup(freep) char *links = format("%s/links-%s", layout, build);
    int r = 0;

    mkdir(PIN_ROOT, 0700);
    mkdir(layout, 0700);
    for (size_t i = 0; r >= 0 && i < COUNT_OF(pinned_maps); i++)
        r = pin(bpf_object__find_map_fd_by_name(hooks->obj, pinned_maps[i].name), maps, pinned_maps[i].name);
    for (int i = 0; r >= 0 && i < hooks->skeleton->prog_cnt; i++) {
        const struct bpf_prog_skeleton *program = &hooks->skeleton->progs[i];

        if (*program->link)
            r = pin(bpf_link__fd(*program->link), links, program->name);
    }
    if (r >= 0)
        r = remove_all_but(layout, maps, links);
    return r < 0 ? r : remove_all_but(PIN_ROOT, layout, layout);
}

static uint32_t pinned_link_id(const char *path) {
    cleanup(closep) int fd = bpf_obj_get(path);
    struct bpf_link_info info = {0};

    return fd >= 0 && bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)}) == 0 ? info.id : 0;
}

/* Asks without opening the link, which would keep it. */
static bool link_exists(uint32_t id) {
    uint32_t next;

    return id > 0 && bpf_link_get_next_id(id - 1, &next) == 0 && next == id;
}

int kernel_uninstall(void) {
    cleanup(globfree) glob_t links = {0};

    glob(PIN_ROOT "/v*/links-*/*", 0, NULL, &links);
    cleanup(freep) uint32_t *ids = must(calloc(links.gl_pathc + 1, sizeof(*ids)));
    for (size_t i = 0; i < links.gl_pathc; i++)
        ids[i] = pinned_link_id(links.gl_pathv[i]);

    int r = directory_remove(PIN_ROOT);
    if (r < 0)
        return log_error(r, "cannot remove " PIN_ROOT ": %s", strerror(-r));

    /* The kernel detaches a program some time after its last pin has gone. */
    uint64_t deadline = clock_boot() + DETACH_PATIENCE;
    for (size_t i = 0; i < links.gl_pathc; i++) {
        while (link_exists(ids[i]) && clock_boot() < deadline)
            usleep(10 * MILLISECOND / MICROSECOND);
        if (link_exists(ids[i]))
            return log_error(-EBUSY,
                             "%s is unpinned, but something else keeps it attached: see `bpftool link show id %u`",
                             links.gl_pathv[i], ids[i]);
    }
    return 0;
}
