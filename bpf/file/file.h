/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/verdict.h"

enum change {
    CHANGE_IN_PLACE,
    CHANGE_NAME, /* what lies below gets another path too */
};

/* Decides a write that is not an open. Returns 1 if it may go ahead. */
int may_change(int slot, __u64 dentry, __u64 vfsmount, enum change change);

#define MQUEUE_MAGIC 0x19800202

/* Pipes, memfds, POSIX queues and an overlay's layers are on mounts of the kernel's own, which no path leads to. */
static __always_inline bool is_internal_mount(__u64 vfsmount) {
    return (long)FIELD(mount, CONTAINER(mount, vfsmount, mnt), mnt_ns) == MNT_NS_INTERNAL;
}

static __always_inline bool is_internal(const struct decision *decision) {
    return decision->reason == REASON_OUTSIDE_ROOT &&
           (is_internal_mount(decision->file.vfsmount) ||
            FIELD(dentry, decision->file.dentry, d_sb, s_magic) == MQUEUE_MAGIC);
}
