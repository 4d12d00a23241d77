/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Which agent something belongs to: that of the one bound cgroup among its ancestors. */

#include "kernel.h"

#define BYSTANDER (-1)

/* Each returns a slot, or BYSTANDER. */
int agent_of_task(void); /* a runtime that is still setting up is a bystander */
int agent_of_task_cgroup(void);
int agent_of_packet(struct __sk_buff *packet);

/* These search the bindings each time. */
int agent_above_packet(struct __sk_buff *packet);
int agent_of_cgroup(__u64 cgroup);

/* Returns 0 if the cgroup lies less deep than that. */
static __always_inline __u64 cgroup_ancestor_id(__u64 cgroup, __u32 level) {
    __u64 ancestor = 0;

    if (level > (__u32)FIELD(cgroup, cgroup, level))
        return 0;
    read_kernel(&ancestor, sizeof(ancestor),
                cgroup + bpf_core_field_offset(struct cgroup, ancestors) + level * sizeof(ancestor));
    return FIELD(cgroup, ancestor, kn, id);
}

static __always_inline int agent_of_socket(__u64 socket) {
    return agent_of_cgroup(POINTER(sock, socket, sk_cgrp_data.cgroup));
}

static __always_inline bool is_kernel_socket(__u64 socket) {
    struct sock *raw = (struct sock *)socket;

    return BPF_CORE_READ_BITFIELD_PROBED(raw, sk_kern_sock);
}
