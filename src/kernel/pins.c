/* The daemon keeps open all that it has pinned. So removing a pin detaches nothing, and the pin can be made again. */

#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "kernel/private.h"

struct held_pin {
    char *path;
    int fd;
    ino_t inode;
    /* Root can detach a cgroup's link, or give it another program. No other kind allows that. */
    int program_fd; /* -1 for the others */
    struct bpf_link_info link;
};

static ino_t inode_of(const char *path) {
    struct stat status;

    return stat(path, &status) == 0 ? status.st_ino : 0;
}

int pins_hold(struct kernel *kernel) {
    cleanup(globfree) glob_t pins = {0};

    glob(PIN_ROOT "/v*/*/*", 0, NULL, &pins);
    for (size_t i = 0; i < pins.gl_pathc; i++) {
        const char *path = pins.gl_pathv[i];
        struct held_pin *pin = array_append(kernel->held, kernel->held_count);

        *pin = (struct held_pin){text_copy(path), bpf_obj_get(path), inode_of(path), .program_fd = -1};
        if (pin->fd < 0)
            return log_error(pin->fd, "cannot open %s: %s", path, strerror(-pin->fd));
        if (strstr(path, "/links-") && (pin->link = link_info(pin->fd)).type == BPF_LINK_TYPE_CGROUP)
            pin->program_fd = bpf_prog_get_fd_by_id(pin->link.prog_id);
    }
    return 0;
}

void pins_release(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->held_count; i++) {
        free(kernel->held[i].path);
        closep(&kernel->held[i].fd);
        closep(&kernel->held[i].program_fd);
    }
    free(kernel->held);
}

static int mend_link(const struct kernel *kernel, struct held_pin *pin) {
    struct bpf_link_info now = link_info(pin->fd);

    if (now.cgroup.cgroup_id && now.prog_id == pin->link.prog_id)
        return MENDED_NOTHING;
    if (now.cgroup.cgroup_id)
        return bpf_link_update(pin->fd, pin->program_fd, NULL) ?: MENDED_LINKS;
    cleanup(closep) int root = open(kernel->cgroup_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int fd = root < 0 ? -errno : bpf_link_create(pin->program_fd, root, pin->link.cgroup.attach_type, NULL);

    if (fd < 0)
        return fd;
    close(take_value(pin->fd, fd));
    pin->inode = 0;
    return MENDED_LINKS;
}

static int mend_pin(struct held_pin *pin) {
    if (pin->inode && inode_of(pin->path) == pin->inode)
        return MENDED_NOTHING;
    cleanup(freep) char *directory = text_copy(pin->path);
    int r = layout_mount() ?: layout_pin(pin->fd, dirname(directory), strrchr(pin->path, '/') + 1);

    pin->inode = r < 0 ? 0 : inode_of(pin->path);
    return r < 0 ? r : MENDED_PINS;
}

int kernel_mend(struct kernel *kernel) {
    int r = 0;

    /* The links first, so that a pin that cannot be made keeps none of them out of force. */
    for (struct held_pin *pin = kernel->held; r >= 0 && pin < kernel->held + kernel->held_count; pin++) {
        r = pin->program_fd < 0 ? MENDED_NOTHING : mend_link(kernel, pin);
        kernel->mended = MAX(kernel->mended, r);
    }
    for (struct held_pin *pin = kernel->held; r >= 0 && pin < kernel->held + kernel->held_count; pin++) {
        r = mend_pin(pin);
        kernel->mended = MAX(kernel->mended, r);
    }
    if (r >= 0 && kernel->mended)
        r = kernel_guard_directory(kernel, OWN_PINS, PIN_ROOT);
    return r < 0 ? r : take_value(kernel->mended, MENDED_NOTHING);
}
