/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps an agent, root included, from changing the kernel or its own view of the files. */

#include <linux/capability.h>

#include "../core/membership.h"
#include "../core/task.h"
#include "guard.h"

SUBPROGRAM int guard_refuse(__u32 slot, enum guard guard, __u32 detail) {
    struct decision decision = {.slot = slot, .target_kind = TARGET_IS_GUARD, .endpoint = {.address = {detail}}};

    decision_guard(&decision, guard);
    return decide(&decision);
}

static __always_inline int refuse_agents(enum guard guard) {
    int slot = agent_of_task();

    return slot == BYSTANDER ? 0 : guard_verdict(slot, guard, 0);
}

LSM_PROGRAM(bpf, guard_bpf) {
    return refuse_agents(GUARD_BPF);
}

LSM_PROGRAM(userns_create, guard_user_namespace) {
    return refuse_agents(GUARD_USER_NAMESPACE);
}

/* CAP_SYS_ADMIN is refused below as well; this only names the commonest use of it. */
LSM_PROGRAM(sb_mount, guard_mount) {
    return refuse_agents(GUARD_MOUNT);
}

#define BIT(capability) (1ULL << (capability))

/*
 * Many of the calls behind these have no hook of their own: the new mount calls, setns, swapon, reboot, kexec. CAP_BPF
 * is left out because 6.1 asks for it before the hook above, which would then miss the signal.
 */
#define WITHHELD                                                                                                       \
    (BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_CHROOT) | BIT(CAP_SYS_MODULE) | BIT(CAP_SYS_RAWIO) | BIT(CAP_SYS_BOOT) |         \
     BIT(CAP_SYS_TIME) | BIT(CAP_SYS_PACCT) | BIT(CAP_SYS_RESOURCE) | BIT(CAP_SYS_TTY_CONFIG) | BIT(CAP_SYS_NICE) |    \
     BIT(CAP_NET_ADMIN) | BIT(CAP_NET_RAW) | BIT(CAP_MKNOD) | BIT(CAP_LINUX_IMMUTABLE) | BIT(CAP_AUDIT_CONTROL) |      \
     BIT(CAP_AUDIT_READ) | BIT(CAP_MAC_ADMIN) | BIT(CAP_MAC_OVERRIDE) | BIT(CAP_SYSLOG) | BIT(CAP_PERFMON) |           \
     BIT(CAP_CHECKPOINT_RESTORE))

/* For its own extended attributes and whiteouts, and the disk's reserve. */
#define NEEDED_BY_OVERLAYFS (BIT(CAP_SYS_ADMIN) | BIT(CAP_MKNOD) | BIT(CAP_SYS_RESOURCE))

/*
 * Whether the kernel's own check refuses. That check runs before a BPF LSM program, which is then not asked, but after
 * one that is attached to security_capable. The owner of a user namespace has every capability further down.
 */
static __always_inline bool lacks_capability(__u64 credentials, __u64 scope, __u64 bit) {
    __u64 own_scope = POINTER(cred, credentials, user_ns), effective = 0;

    if (scope != own_scope)
        return FIELD(user_namespace, scope, level) <= FIELD(user_namespace, own_scope, level);
    read_kernel(&effective, sizeof(effective), credentials + bpf_core_field_offset(struct cred, cap_effective));
    return !(effective & bit);
}

LSM_PROGRAM(capable, guard_capability, const struct cred *credentials, struct user_namespace *scope, int capability,
            unsigned options) {
    __u64 bit = BIT(capability & 63);
    int slot = bit & WITHHELD ? agent_of_task() : BYSTANDER;

    /* The kernel also asks about other tasks, and about whoever opened a file. */
    if (slot == BYSTANDER || as_number(credentials) != POINTER(task_struct, bpf_get_current_task(), cred) ||
        ((bit & NEEDED_BY_OVERLAYFS) && is_acting_as_another()))
        return 0;
    if ((options & CAP_OPT_NOAUDIT) || lacks_capability(as_number(credentials), as_number(scope), bit))
        return -EPERM;
    /* Asking after a network interface that does not exist also tries to load a module. */
    if (capability == CAP_SYS_MODULE && current_call() == CALL_MODULE)
        return guard_verdict(slot, GUARD_MODULE, 0);
    return guard_verdict(slot, GUARD_CAPABILITY, capability);
}

/* With it, io_uring would run an agent's requests as though the kernel were acting for it. */
LSM_PROGRAM(uring_override_creds, guard_ring_credentials) {
    return agent_of_task() == BYSTANDER ? 0 : -EPERM;
}
