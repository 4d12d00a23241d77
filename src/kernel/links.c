/*
 * Attaches the programs. An LSM or tracing program goes beside its predecessor, which is removed afterwards. A cgroup
 * program takes over its predecessor's link in one step, so each connect and packet is judged by exactly one of them.
 */

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"

#define KERNEL_ENOTSUPP 524 /* not meant to leave the kernel, so no header has it */

struct succession {
    const struct bpf_program *program;
    char *pin;
    int link_fd;
};

static bool is_attached_for_good(const struct bpf_program *program) {
    return bpf_program__type(program) != BPF_PROG_TYPE_SYSCALL &&
           bpf_program__type(program) != BPF_PROG_TYPE_SCHED_CLS &&
           !text_after(bpf_program__section_name(program), "iter/");
}

/* Maps that have still to be made give the build another name, under which nothing is attached. */
void links_skip_attached(const struct kernel *kernel) {
    cleanup(freep) char *directory = layout_links(kernel->build);
    struct bpf_program *program;

    bpf_object__for_each_program (program, kernel->hooks->obj) {
        cleanup(freep) char *pin = format("%s/%s", directory, bpf_program__name(program));
        struct bpf_link_info link = layout_link_info(pin);

        /* A cgroup's link that someone has detached stays pinned, and has no cgroup. */
        if (link.id && (link.type != BPF_LINK_TYPE_CGROUP || link.cgroup.cgroup_id))
            bpf_program__set_autoload(program, false);
    }
}

static bool find_predecessor(struct kernel *kernel, const struct bpf_program *program, uint64_t cgroup_id) {
    cleanup(freep) char *pattern = format(PIN_ROOT "/v*/links-*/%s", bpf_program__name(program));
    cleanup(globfree) glob_t pins = {0};

    glob(pattern, 0, NULL, &pins);
    for (size_t i = 0; i < pins.gl_pathc; i++) {
        cleanup(closep) int fd = bpf_obj_get(pins.gl_pathv[i]);
        struct bpf_link_info info = link_info(fd);

        if (info.type != BPF_LINK_TYPE_CGROUP || info.cgroup.cgroup_id != cgroup_id ||
            info.cgroup.attach_type != bpf_program__expected_attach_type(program))
            continue;
        *array_append(kernel->successions, kernel->succession_count) =
            (struct succession){program, text_copy(pins.gl_pathv[i]), take_fd(fd)};
        return true;
    }
    return false;
}

int links_attach(struct kernel *kernel, const char *cgroup_root) {
    const struct bpf_object_skeleton *skeleton = kernel->hooks->skeleton;
    cleanup(closep) int root = open(cgroup_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat info;

    if (root < 0 || fstat(root, &info) < 0)
        return log_error(-errno, "cannot open %s: %m", cgroup_root);
    for (int i = 0; i < skeleton->prog_cnt; i++) {
        const struct bpf_prog_skeleton *entry = &skeleton->progs[i];
        const struct bpf_program *program = *entry->prog;
        bool on_cgroup = text_after(bpf_program__section_name(program), "cgroup");

        if (!bpf_program__autoload(program) || !is_attached_for_good(program) ||
            (on_cgroup && kernel->use == KERNEL_LASTING && find_predecessor(kernel, program, info.st_ino)))
            continue;
        *entry->link = on_cgroup ? bpf_program__attach_cgroup(program, root) : bpf_program__attach_trace(program);
        if (!*entry->link && errno == KERNEL_ENOTSUPP)
            return log_error(-EOPNOTSUPP, "this host cannot enforce, because its kernel cannot attach a program to a "
                                          "function: on arm64 that needs Linux 6.4 or newer");
        if (!*entry->link)
            return log_error(-errno, "cannot attach the program for %s: %m", bpf_program__section_name(program));
    }
    return 0;
}

int links_pin(const struct kernel *kernel, const char *directory) {
    int r = 0;

    for (int i = 0; r >= 0 && i < kernel->hooks->skeleton->prog_cnt; i++) {
        const struct bpf_prog_skeleton *program = &kernel->hooks->skeleton->progs[i];

        if (*program->link)
            r = layout_pin(bpf_link__fd(*program->link), directory, program->name);
    }
    return r;
}

static int replace_programs(const struct kernel *kernel, bool on_packets) {
    for (size_t i = 0; i < kernel->succession_count; i++) {
        const struct succession *succession = &kernel->successions[i];

        if ((bpf_program__type(succession->program) == BPF_PROG_TYPE_CGROUP_SKB) == on_packets &&
            bpf_link_update(succession->link_fd, bpf_program__fd(succession->program), NULL) < 0)
            return log_error(-errno, "cannot replace the program for %s: %m",
                             bpf_program__section_name(succession->program));
    }
    return 0;
}

int links_succeed(const struct kernel *kernel, const char *directory) {
    /* A pin's directory says whose program it has. Meanwhile it is nobody's, so after a kill any build replaces it. */
    cleanup(freep) char *nobodys = layout_links("changing");
    int r = 0;

    for (size_t i = 0; r >= 0 && i < kernel->succession_count; i++) {
        const struct succession *succession = &kernel->successions[i];

        r = layout_pin(succession->link_fd, nobodys, bpf_program__name(succession->program));
        if (r >= 0 && !path_within(succession->pin, nobodys))
            unlink(succession->pin);
    }
    /* Packets first: the new programs can read what the old ones noted at a connect, but not the other way round. */
    if (r >= 0)
        r = replace_programs(kernel, true);
    if (r >= 0)
        r = replace_programs(kernel, false);
    for (size_t i = 0; r >= 0 && i < kernel->succession_count; i++)
        r = layout_pin(kernel->successions[i].link_fd, directory, bpf_program__name(kernel->successions[i].program));
    return r;
}

void links_release(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->succession_count; i++) {
        free(kernel->successions[i].pin);
        close(kernel->successions[i].link_fd);
    }
    free(take_ptr(kernel->successions));
    kernel->succession_count = 0;
}
