/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* The files that an agent holds open without having opened them: see bpf/file/given_files.c. */

#include <linux/types.h>

#define MAX_GIVEN_FILES 16384 /* of all agents together */
#define MAX_AGENT_GIVEN_FILES 2048
#define MAX_GIVEN_DESCRIPTORS 65536 /* a process's higher ones are judged like those that it opened */

/* An inode's address is used again once it is freed, and its number once it is removed. So the key has both. */
struct given_file {
    __u64 inode, number;
    __u32 generation;
    __u32 slot;
};

/* The daemon is about to bind this cgroup, in which processes run already. */
struct adoption {
    __u64 cgroup_id;
    __u32 level;
    __u32 slot;
};

_Static_assert(sizeof(struct given_file) == 24, "no holes");
