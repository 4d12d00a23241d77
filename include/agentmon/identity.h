/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* Who has a slot. No hook reads it: it is in the kernel so that a daemon whose store lacks the agent still knows it. */

#include <linux/types.h>

#include "agentmon/limits.h"

#define IDENTITY_NAME_BYTES 272

struct identity {
    __u64 serial;
    __u64 is_labelled;
    char workspace[IDENTITY_NAME_BYTES], workload[IDENTITY_NAME_BYTES], name[IDENTITY_NAME_BYTES];
    char source[IDENTITY_NAME_BYTES];
    char cgroup[MAX_CGROUP_PATH];
    char policy_hash[72]; /* set before the store has it, and so before its rules are in force */
};

_Static_assert(sizeof(struct identity) == 1688, "no holes");
