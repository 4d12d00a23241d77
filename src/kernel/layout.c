/*
 * Pins, which keep maps and programs in force while no daemon runs:
 *
 *     PIN_ROOT/vLAYOUT/maps/NAME
 *     PIN_ROOT/vLAYOUT/links-BUILD/PROGRAM
 */

#include "kernel/layout.h"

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
#include "kernel/migration.h"

#define DETACH_PATIENCE (30 * SECOND)
#define LAYOUT_ROOT PIN_ROOT "/v" TEXT_OF(LAYOUT)
#define TEXT_OF(number) SPELLED(number)
#define SPELLED(number) #number

_Static_assert(COUNT_OF(pinned_maps) <= MAX_PINNED_MAPS, "room for all");

int layout_mount(void) {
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

static int open_newest_pin(const char *name) {
    int fd = -ENOENT;

    for (int layout = LAYOUT; layout >= 0 && fd == -ENOENT; layout--) {
        cleanup(freep) char *path = format(PIN_ROOT "/v%d/maps/%s", layout, name);

        fd = bpf_obj_get(path);
    }
    return fd;
}

static int adopt_map(struct hooks *hooks, struct pinned_map *pinned, bool fixed, enum migrated_map migrated_map) {
    cleanup(shape_release) struct shape earlier = {0}, today = {0};
    cleanup(closep) int fd = open_newest_pin(pinned->name);

    if (fd == -ENOENT)
        return 0;
    int r = fd < 0 ? fd : shape_of_loaded(fd, &earlier);
    if (r >= 0)
        r = shape_of_declared(hooks->obj, pinned->map, &today);
    if (r >= 0 && shape_fits(&earlier, &today))
        r = bpf_map__reuse_fd(pinned->map, fd);
    else if (r >= 0)
        r = fixed ? -EPROTO : migration_open(hooks, migrated_map, fd, &earlier, &today, &pinned->migration);
    if (r < 0)
        return log_error(r, "cannot take over the map %s in " PIN_ROOT " (%s); the earlier rules stay in force",
                         pinned->name, r == -EPROTO ? "its entries cannot be converted" : strerror(-r));
    if (pinned->migration)
        log_line("converting the map %s, whose layout has changed", pinned->name);
    return 0;
}

int layout_adopt_maps(struct kernel *kernel) {
    int r = layout_mount();
    long newest = newest_layout();

    if (newest > LAYOUT)
        return log_error(-EPROTO,
                         "a newer agentmon has left layout %ld in " PIN_ROOT ", and this one knows only up to %d; "
                         "its rules stay in force: run the newer release",
                         newest, LAYOUT);
    /* All first: libbpf renames a map after the one that it is given. */
    for (size_t i = 0; i < COUNT_OF(pinned_maps); i++)
        kernel->pinned[kernel->pinned_count++] = (struct pinned_map){
            .name = pinned_maps[i].name, .map = bpf_object__find_map_by_name(kernel->hooks->obj, pinned_maps[i].name)};
    for (size_t i = 0; r >= 0 && i < COUNT_OF(pinned_maps); i++)
        r = adopt_map(kernel->hooks, &kernel->pinned[i], pinned_maps[i].fixed, pinned_maps[i].migrated_map);
    return r;
}

char *layout_links(const char *build) {
    return format(LAYOUT_ROOT "/links-%s", build);
}

/* By way of a rename, so that whatever was pinned under this name is never missing. */
int layout_pin(int fd, const char *directory, const char *name) {
    static const char draft[] = LAYOUT_ROOT "/draft";
    cleanup(freep) char *path = format("%s/%s", directory, name);
    const char *const levels[] = {PIN_ROOT, LAYOUT_ROOT, directory};

    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (mkdir(levels[i], 0700) < 0 && errno != EEXIST)
            return log_error(-errno, "cannot make %s: %m", levels[i]);
    unlink(draft);
    if (bpf_obj_pin(fd, draft) < 0 || rename(draft, path) < 0)
        return log_error(-errno, "cannot pin %s: %m", path);
    return 0;
}

int layout_pin_maps(const struct kernel *kernel) {
    int r = 0;

    for (size_t i = 0; r >= 0 && i < kernel->pinned_count; i++)
        r = layout_pin(bpf_map__fd(kernel->pinned[i].map), LAYOUT_ROOT "/maps", kernel->pinned[i].name);
    return r;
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

int layout_remove_earlier(const char *links) {
    int r = remove_all_but(LAYOUT_ROOT, LAYOUT_ROOT "/maps", links);

    return r < 0 ? r : remove_all_but(PIN_ROOT, LAYOUT_ROOT, LAYOUT_ROOT);
}

struct bpf_link_info link_info(int fd) {
    struct bpf_link_info info = {0};

    if (fd >= 0)
        bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){sizeof(info)});
    return info;
}

struct bpf_link_info layout_link_info(const char *pin) {
    cleanup(closep) int fd = bpf_obj_get(pin);

    return link_info(fd);
}

/* Asks without opening the link, which would keep it. */
static bool link_exists(uint32_t id) {
    uint32_t next;

    return id > 0 && bpf_link_get_next_id(id - 1, &next) == 0 && next == id;
}

int kernel_uninstall(void) {
    cleanup(globfree) glob_t links = {0};

    glob(PINNED_LINKS, 0, NULL, &links);
    cleanup(freep) uint32_t *ids = must(calloc(links.gl_pathc + 1, sizeof(*ids)));
    for (size_t i = 0; i < links.gl_pathc; i++)
        ids[i] = layout_link_info(links.gl_pathv[i]).id;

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
