/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Keeps an agent to the keys that it possesses: those that its session, process and thread keyrings lead to. Any
 * process can come to possess its user's keyrings by asking for them, so those are refused by name.
 */

#include "../core/membership.h"
#include "../core/task.h"
#include "guard.h"

#define KEY_IS_POSSESSED 1ULL /* the lowest bit of a reference to a key */
#define KEY_NEED_VIEW 1

/* `_uid.N`, `_uid_ses.N` and `_persistent.N`. */
static __always_inline bool is_users_keyring(__u64 key) {
    __u32 start = 0;

    read_kernel(&start, sizeof(start), POINTER(key, key, description));
    return start == *(const __u32 *)"_uid" || start == *(const __u32 *)"_per";
}

/* EACCES would not do: after that, the kernel still lets a possessor read. */
LSM_PROGRAM(key_permission, guard_key, void *unused, const struct cred *credentials, unsigned need) {
    int slot = agent_of_task();
    __u64 reference = 0;

    if (slot == BYSTANDER || is_acting_as_another() ||
        as_number(credentials) != POINTER(task_struct, bpf_get_current_task(), cred))
        return 0;
    /* The first argument's type is one that the verifier lets no program load. */
    read_kernel(&reference, sizeof(reference), as_number(ctx));
    if ((reference & KEY_IS_POSSESSED) && !is_users_keyring(reference - KEY_IS_POSSESSED))
        return 0;
    /* /proc/keys asks this of every key, and leaves out those that are refused. */
    return need == KEY_NEED_VIEW ? -EPERM : guard_verdict(slot, GUARD_KEYRING, 0);
}
