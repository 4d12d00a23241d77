/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* The directories of the daemon's state, socket and pins, under any mount. */

#include "../core/kernel.h"

#define OWN_DIRECTORY_DEPTH 3 /* of the deepest file in one: a pin */

/* All of them are called `agentmon`, which spares other files the closer look. */
#define OWN_NAME_LENGTH (sizeof("agentmon") - 1)

int has_own_inode(__u64 dentry);

static __always_inline bool is_own_directory(__u64 dentry, __u32 name_length) {
    return name_length == OWN_NAME_LENGTH && has_own_inode(dentry);
}

/* For the root of a mount: a bind mount can begin inside one, and a walk leaves that mount before it gets there. */
int is_in_own_directory(__u64 dentry);
