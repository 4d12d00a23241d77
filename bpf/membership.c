/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds the agent of the current task, and remembers it for the task's cgroup. A cgroup keeps its ancestors for good
 * and its id is never used again, so the answer changes only with the bindings. The hooks bind a cgroup before it can
 * have a task, and unbind it when it has none; the daemon counts each change of its own, which voids every entry.
 * The count is odd during a change, and so also after a kill in the middle of one. Nothing is remembered then.
 */

#include "membership.h"
#include "maps.h"
#include "runtime.h"
#include "task.h"

/* An entry is one word, so that it needs no lock. From the top: the rest of the id, the count, and the slot. */
#define INDEX_BITS 12
#define ID_BITS 40
#define COUNT_BITS 25
#define SLOT_BITS 11
#define SLOT_BIAS 2 /* an empty entry is no bystander's */

_Static_assert(ID_BITS - INDEX_BITS + COUNT_BITS + SLOT_BITS == 64, "one word");
_Static_assert(SLOT_COUNT + SLOT_BIAS <= 1 << SLOT_BITS, "every slot fits");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64[1 << INDEX_BITS]);
} known_cgroups SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} binding_changes SEC(".maps");

static __always_inline int recall_agent(void) {
    __u32 zero = 0;
    volatile __u64 *known = bpf_map_lookup_elem(&known_cgroups, &zero);
    volatile __u64 *changes = bpf_map_lookup_elem(&binding_changes, &zero);
    /* Read once, since the task may be moved meanwhile. */
    const struct cgroup *cgroup = cgroup_of_task();
    __u64 id = cgroup->kn->id, count = changes ? *changes : 0;

    if (!known || !changes || id >> ID_BITS || count >> COUNT_BITS)
        return agent_of_cgroup(as_number(cgroup));
    known += id % (1 << INDEX_BITS);
    __u64 key = (id >> INDEX_BITS << COUNT_BITS | count) << SLOT_BITS, found = *known ^ key;
    if (found > 0 && found < 1 << SLOT_BITS)
        return (int)found - SLOT_BIAS;
    /* Atomic, so that no CPU reads the bindings before the count. */
    bool is_settled = __sync_fetch_and_or(changes, 0) == count && count % 2 == 0;
    int slot = agent_of_cgroup(as_number(cgroup));
    if (is_settled)
        *known = key | (__u32)(slot + SLOT_BIAS);
    return slot;
}

SUBPROGRAM int agent_of_task_cgroup(void) {
    return recall_agent();
}

SUBPROGRAM int agent_of_task(void) {
    int slot = recall_agent();

    return slot == BYSTANDER || set_up_of(bpf_get_current_task()) ? BYSTANDER : slot;
}
