#include "kernel/mode.h"

#include <glob.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "kernel/private.h"

struct watched_program {
    int fd;
    uint32_t id;
    uint64_t skips;
};

enum mode kernel_mode(const struct kernel *kernel) {
    return kernel->mode;
}

enum mode mode_of_pins(void) {
    cleanup(globfree) glob_t pins = {0};

    return glob(PIN_ROOT "/v*/links-*/file_open", 0, NULL, &pins) == 0 &&
                   layout_link_info(pins.gl_pathv[0]).tracing.attach_type == BPF_MODIFY_RETURN
               ? MODE_FMOD_RET
               : MODE_LSM;
}

const char *mode_name(enum mode mode) {
    return mode == MODE_LSM ? "lsm" : "fmod_ret";
}

const char *mode_fault(struct kernel *kernel) {
    struct preemption_survey *survey = &kernel->preemption;

    if (kernel->mode == MODE_LSM)
        return NULL;
    if (program_run(kernel->hooks->progs.survey_preemption, survey, sizeof(*survey)) < 0)
        survey->preemption = PREEMPTION_UNKNOWN;
    switch (survey->preemption) {
    case PREEMPTION_NONE:
    case PREEMPTION_VOLUNTARY:
    case PREEMPTION_LEFT_OUT:
        return NULL;
    case PREEMPTION_FULL:
        return "the kernel's preemption mode is full";
    case PREEMPTION_LAZY:
        return "the kernel's preemption mode is lazy";
    default:
        return "the kernel may preempt itself";
    }
}

/*
 * The kernel also comes to these from interrupts, and so skips them now and then in any mode. Such a run is for no
 * agent, and bpf/ expects to miss the end of a task or an object.
 */
static bool runs_in_interrupts(const char *program) {
    return strstr(program, "_freed") || text_equal(program, "guard_signal") ||
           text_equal(program, "guard_capability") || text_equal(program, "net_use_send");
}

void mode_unwatch(struct kernel *kernel) {
    for (size_t i = 0; i < kernel->watched_count; i++)
        close(kernel->watched[i].fd);
    free(take_ptr(kernel->watched));
    kernel->watched_count = 0;
}

void mode_watch_pins(struct kernel *kernel) {
    cleanup(globfree) glob_t pins = {0};

    if (kernel->mode == MODE_LSM)
        return;
    uint64_t skips = mode_count_skips(kernel);
    mode_unwatch(kernel);
    glob(PINNED_LINKS, 0, NULL, &pins);
    for (size_t i = 0; i < pins.gl_pathc; i++) {
        struct bpf_link_info link = layout_link_info(pins.gl_pathv[i]);

        if (link.type == BPF_LINK_TYPE_TRACING && !runs_in_interrupts(basename(pins.gl_pathv[i])))
            *array_append(kernel->watched, kernel->watched_count) =
                (struct watched_program){.fd = bpf_prog_get_fd_by_id(link.prog_id), .id = link.prog_id};
    }
    kernel->earlier_skips = 0;
    kernel->earlier_skips = skips - MIN(skips, mode_count_skips(kernel));
}

uint64_t mode_count_skips(struct kernel *kernel) {
    uint64_t total = kernel->earlier_skips;

    for (size_t i = 0; i < kernel->watched_count; i++) {
        struct watched_program *program = &kernel->watched[i];
        struct bpf_prog_info info = {0};
        uint64_t forgotten = 0;

        bpf_obj_get_info_by_fd(program->fd, &info, &(uint32_t){sizeof(info)});
        program->skips = info.recursion_misses;
        if (program->skips)
            bpf_map_lookup_elem(MAP_FD(kernel, known_skips), &program->id, &forgotten);
        total += program->skips - forgotten;
    }
    return total;
}

void mode_forget_skips(struct kernel *kernel) {
    kernel->earlier_skips = 0;
    for (size_t i = 0; i < kernel->watched_count; i++)
        bpf_map_update_elem(MAP_FD(kernel, known_skips), &kernel->watched[i].id, &kernel->watched[i].skips, BPF_ANY);
}
