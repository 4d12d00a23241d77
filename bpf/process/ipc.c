/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An agent may use the System V shared memory, queues and semaphores that it made itself, and no others. */

#include "../core/membership.h"
#include "guard.h"

#define MAX_IPC_OBJECTS 1024 /* for each agent */

struct object_key {
    __u32 bits;
    __u32 address[2];
};

struct maker {
    __u64 serial, slot;
};

/* A trie, as in agentmon/traffic.h, so that every agent is sure of its share. */
struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 2 * MAX_IPC_OBJECTS * MAX_AGENTS);
    __type(key, struct object_key);
    __type(value, struct maker);
} ipc_makers SEC(".maps");

static __always_inline struct object_key key_of(const void *object) {
    __u64 address = as_number(object);

    return (struct object_key){KEY_BITS(struct object_key), {address, address >> 32}};
}

static __always_inline int forget_maker(const void *object) {
    struct object_key key = key_of(object);
    const struct maker *maker = bpf_map_lookup_elem(&ipc_makers, &key);
    struct standing *standing = maker ? standing_of(maker->slot) : 0;

    if (!standing)
        return 0;
    bool still_runs = standing->serial == maker->serial;
    if (bpf_map_delete_elem(&ipc_makers, &key) == 0 && still_runs)
        __sync_fetch_and_sub(&standing->ipc_objects, 1);
    return 0;
}

static __always_inline int note_maker(const void *object) {
    int slot = agent_of_task();
    struct standing *standing = standing_of(slot);
    struct object_key key = key_of(object);

    /* Without the BPF LSM, the kernel may have skipped the program for the end of the last object at this address. */
    if (!standing)
        return forget_maker(object);
    /* During an upgrade the other release's program has been here already. */
    const struct maker *known = bpf_map_lookup_elem(&ipc_makers, &key);
    if (known && known->serial == standing->serial)
        return 0;
    struct maker maker = {standing->serial, slot};
    if (standing->ipc_objects >= MAX_IPC_OBJECTS || bpf_map_update_elem(&ipc_makers, &key, &maker, BPF_ANY))
        return -ENOSPC;
    __sync_fetch_and_add(&standing->ipc_objects, 1);
    return 0;
}

/* Calls that ask about the system as a whole have no object. */
static __always_inline int judge_use(const void *object) {
    int slot = agent_of_task();
    const struct standing *standing = standing_of(slot);
    struct object_key key = key_of(object);
    const struct maker *maker = standing ? bpf_map_lookup_elem(&ipc_makers, &key) : 0;

    return !standing || !as_number(object) || (maker && maker->serial == standing->serial)
               ? 0
               : guard_verdict(slot, GUARD_SHARE_MEMORY, 0);
}

/* Removing and changing an object skip ipc_permission. */
#define IPC_HOOKS(kind, control)                                                                                       \
    LSM_PROGRAM(kind##_alloc_security, kind##_made, void *object) {                                                    \
        return note_maker(object);                                                                                     \
    }                                                                                                                  \
    LSM_PROGRAM(kind##_free_security, kind##_freed, void *object) {                                                    \
        return forget_maker(object);                                                                                   \
    }                                                                                                                  \
    LSM_PROGRAM(kind##_##control, kind##_controlled, void *object) {                                                   \
        return judge_use(object);                                                                                      \
    }

IPC_HOOKS(shm, shmctl)
IPC_HOOKS(sem, semctl)
IPC_HOOKS(msg_queue, msgctl)

LSM_PROGRAM(ipc_permission, ipc_used, void *object) {
    return judge_use(object);
}
