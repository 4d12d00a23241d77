#include "kernel/given_files.h"

#include <glob.h>

#include "base/memory.h"
#include "kernel/private.h"

int slot_adopt_files(struct kernel *kernel, unsigned slot, uint64_t cgroup_id, unsigned level) {
    kernel->hooks->bss->adoption = (struct adoption){cgroup_id, level, slot};
    return program_iterate(kernel->hooks->progs.adopt_files, NULL);
}

bool kernel_notes_given_files(void) {
    cleanup(globfree) glob_t pins = {0};

    return glob(PIN_ROOT "/v*/maps/given_files", 0, NULL, &pins) == 0;
}

size_t kernel_list_given_files(const struct kernel *kernel, struct given_file **ret) {
    struct given_file *files = NULL, next;
    size_t count = 0;

    while (bpf_map_get_next_key(MAP_FD(kernel, given_files), count ? &files[count - 1] : NULL, &next) == 0)
        *array_append(files, count) = next;
    *ret = files;
    return count;
}

void kernel_forget_given_file(struct kernel *kernel, const struct given_file *file) {
    if (bpf_map_delete_elem(MAP_FD(kernel, given_files), file) == 0)
        __atomic_fetch_sub(&kernel->standings[file->slot].given_files, 1, __ATOMIC_RELAXED);
}
