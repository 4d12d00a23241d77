/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "../core/kernel.h"

#define STANDARD_STREAMS 3

/* Whether the agent was given this file, and may still write to it whatever its rules say. */
int is_given_file(int slot, __u64 dentry);

/* A drop leaves terminals working, so none needs to be given. */
int is_terminal(__u64 file);

/* Notes the files of an outsider that calls clone3 with CLONE_INTO_CGROUP. */
int give_files_to_clone(void);

/* Pipes and sockets have no contents that a drop must protect. */
static __always_inline bool is_pipe_or_socket(__u32 mode) {
    return (mode & FILE_TYPE_MASK) == FILE_TYPE_PIPE || (mode & FILE_TYPE_MASK) == FILE_TYPE_SOCKET;
}
