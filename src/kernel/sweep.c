/* Removes from a hash map the entries of slots that no longer need them. */

#include <string.h>

#include "base/memory.h"
#include "kernel/private.h"

struct slot_set slots_other_than(unsigned slot) {
    struct slot_set others;

    for (unsigned i = 0; i < SLOT_COUNT; i++)
        others.has[i] = i != slot;
    return others;
}

void map_sweep(const struct bpf_map *map, enum slot_place place, size_t offset, const bool kept[static SLOT_COUNT]) {
    size_t key_size = bpf_map__key_size(map);
    cleanup(freep) char *key = must(malloc(key_size)), *next = must(malloc(key_size));
    cleanup(freep) char *value = must(malloc(bpf_map__value_size(map)));
    int fd = bpf_map__fd(map);
    uint32_t slot;

    for (bool more = bpf_map_get_next_key(fd, NULL, next) == 0; more;) {
        memcpy(key, next, key_size);
        more = bpf_map_get_next_key(fd, key, next) == 0;
        if (place == SLOT_IN_VALUE && bpf_map_lookup_elem(fd, key, value) < 0)
            continue;
        memcpy(&slot, (place == SLOT_IN_KEY ? key : value) + offset, sizeof(slot));
        if (slot >= SLOT_COUNT || !kept[slot])
            bpf_map_delete_elem(fd, key);
    }
}
