/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include "agentmon/container.h"
#include "kernel.h"

#define LONGEST_DOCKER_DRAFT 29 /* .tmp-config.v2.json and ten digits */

/*
 * The slot of the labelled name whose container gets the cgroup that is being made, or BYSTANDER. `path` is the kernel
 * address of the cgroup's path.
 */
int container_claim_cgroup(__u64 path, __u64 length);

/* Learns the name of a Docker container, if this is the write that stores it. */
int container_watch_docker(__u64 dentry);

/* A bystander is about to write to this file. It is inline, so that almost every write leaves after one comparison. */
static __always_inline void container_watch_write(const struct dentry *dentry) {
    if (dentry->d_parent->d_name.len == CONTAINER_ID_BYTES && dentry->d_name.len <= LONGEST_DOCKER_DRAFT)
        container_watch_docker(as_number(dentry));
}
