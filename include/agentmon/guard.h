/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What is refused whatever the policy says. These numbers are in events, so they are never reused. */

#include <linux/types.h>

enum guard {
    GUARD_NONE,
    /* Signals. */
    GUARD_LEAVE_CGROUP,
    GUARD_BPF,
    GUARD_MODULE,
    GUARD_TRACE,
    GUARD_OWN_FILES,
    /* Ordinary tools try these, so they are refused quietly. */
    GUARD_FIRST_QUIET = 64,
    GUARD_MOUNT = GUARD_FIRST_QUIET,
    GUARD_USER_NAMESPACE,
    GUARD_CAPABILITY,
    GUARD_SIGNAL,
    GUARD_INSPECT,
    GUARD_STEER, /* an outsider's limits or priority */
    GUARD_SHARE_MEMORY,
    GUARD_KERNEL_SETTING,
    GUARD_BLOCK_DEVICE,
    GUARD_TERMINAL_INPUT,
    GUARD_SNAPSHOT,
    GUARD_CREDENTIAL,
    GUARD_KEYRING,
};

/* agentmon's own directories, as the hooks know them under any name and mount. */
enum own_directory {
    OWN_STATE,
    OWN_RUNTIME,
    OWN_PINS,
    OWN_DIRECTORY_COUNT
};

struct inode_name {
    __u64 device, number;
};

/* What the daemon passes to the program that looks them up. */
struct own_directory_request {
    __u32 directory;
    __u32 fd;
};
