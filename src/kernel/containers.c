#include "kernel/containers.h"

#include <string.h>
#include <sys/stat.h>

#include "kernel/private.h"

static struct container_name key_of(enum container_kind kind, const char *name) {
    struct container_name key = {.kind = kind};

    strncpy(key.text, name, MAX_CONTAINER_NAME);
    return key;
}

int slot_follow_container(struct kernel *kernel, unsigned slot, enum container_kind kind, const char *name) {
    struct container_name key = key_of(kind, name);
    struct name_label label;
    struct stat own;

    if (stat("/proc/self/ns/pid", &own) < 0)
        return -errno;
    /* The hooks write to an entry that is there, so it is not replaced without need. */
    if (bpf_map_lookup_elem(MAP_FD(kernel, container_names), &key, &label) == 0 && label.slot == slot &&
        label.namespace_inode == own.st_ino)
        return 0;
    label = (struct name_label){.namespace_device = own.st_dev, .namespace_inode = own.st_ino, .slot = slot};
    return bpf_map_update_elem(MAP_FD(kernel, container_names), &key, &label, BPF_ANY);
}

void containers_sweep(struct kernel *kernel, const bool kept[static SLOT_COUNT]) {
    map_sweep(kernel->hooks->maps.container_names, SLOT_IN_VALUE, offsetof(struct name_label, slot), kept);
    map_sweep(kernel->hooks->maps.container_ids, SLOT_IN_VALUE, offsetof(struct id_label, slot), kept);
}

void slot_forget_containers(struct kernel *kernel, unsigned slot) {
    struct slot_set others = slots_other_than(slot);

    containers_sweep(kernel, others.has);
    bindings_sweep(kernel, others.has);
}

bool kernel_may_have_bound(const struct kernel *kernel, enum container_kind kind, const char *name, const char *id,
                           const char *earlier_cgroup) {
    struct container_name key = key_of(kind, name);
    struct name_label label;
    struct id_label newest;

    if (bpf_map_lookup_elem(MAP_FD(kernel, container_names), &key, &label) < 0 || !label.newest.text[0] ||
        memmem(earlier_cgroup, strlen(earlier_cgroup), label.newest.text, CONTAINER_ID_BYTES))
        return false;
    return strncmp(label.newest.text, id, CONTAINER_ID_BYTES) != 0 ||
           (bpf_map_lookup_elem(MAP_FD(kernel, container_ids), &label.newest, &newest) == 0 && newest.was_bound);
}
