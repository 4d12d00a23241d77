#include "kernel/given_files.h"

#include <glob.h>

#include "base/cleanup.h"
#include "kernel/private.h"

int slot_adopt_files(struct kernel *kernel, unsigned slot, uint64_t cgroup_id, unsigned level) {
    kernel->hooks->bss->adoption = (struct adoption){cgroup_id, level, slot};
    return program_iterate(kernel->hooks->progs.adopt_files, NULL);
}

bool kernel_notes_given_files(void) {
    cleanup(globfree) glob_t pins = {0};

    return glob(PIN_ROOT "/v*/maps/given_files", 0, NULL, &pins) == 0;
}
