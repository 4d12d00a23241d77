/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/kernel.h"

/* Whether a change to this file, whose path has GRANT_OWN_COPY, leaves the user's original alone. */
int spares_original(__u64 dentry, __u64 vfsmount);
