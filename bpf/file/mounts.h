/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Finds the mount of a file, for the hooks that are given none. Without one a file has no path. */

#include "../core/kernel.h"

/* Returns the vfsmount by which the current task is changing the file, or 0 if it has no path that could serve. */
__u64 mount_of_change(int slot, __u64 dentry);
