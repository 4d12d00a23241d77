#include "kernel/identities.h"

#include "base/memory.h"
#include "kernel/private.h"

void slot_set_identity(struct kernel *kernel, unsigned slot, const struct identity *identity) {
    bpf_map_update_elem(MAP_FD(kernel, identities), &slot, identity, BPF_ANY);
}

bool slot_identity(const struct kernel *kernel, unsigned slot, struct identity *ret) {
    return bpf_map_lookup_elem(MAP_FD(kernel, identities), &slot, ret) == 0 &&
           ret->serial == kernel->standings[slot].serial;
}

const struct agent_settings *slot_settings(const struct kernel *kernel, unsigned slot) {
    return &kernel->settings[slot];
}

/* For a map whose values are slots. `key` has the last one's, unless this is the first call. */
static bool next_slot(int fd, void *key, bool is_first, uint32_t *ret) {
    *ret = SLOT_COUNT;
    if (bpf_map_get_next_key(fd, is_first ? NULL : key, key) < 0)
        return false;
    bpf_map_lookup_elem(fd, key, ret);
    return true;
}

void slots_confining(const struct kernel *kernel, bool confining[static SLOT_COUNT]) {
    const int maps[] = {MAP_FD(kernel, bindings), MAP_FD(kernel, labels)};
    char key[MAX_CGROUP_PATH];
    uint32_t slot;

    for (size_t i = 0; i < COUNT_OF(maps); i++)
        for (bool is_first = true; next_slot(maps[i], key, is_first, &slot); is_first = false)
            if (slot < SLOT_COUNT)
                confining[slot] = true;
}

char *slot_labelled_path(const struct kernel *kernel, unsigned slot) {
    char path[MAX_CGROUP_PATH];
    uint32_t found;

    for (bool is_first = true; next_slot(MAP_FD(kernel, labels), path, is_first, &found); is_first = false)
        if (found == slot)
            return text_copy(path);
    return NULL;
}
