/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* How the kernel follows a label from one container of a name to the next: see bpf/core/containers.c. */

#include <linux/types.h>

#define CONTAINER_ID_BYTES 64
#define MAX_CONTAINER_NAME 512

enum container_kind {
    CONTAINER_OF_PODMAN = 1,
    CONTAINER_OF_DOCKER,
};

struct container_name {
    __u32 kind;
    char text[MAX_CONTAINER_NAME + 4]; /* zero past its end */
};

struct container_id {
    char text[CONTAINER_ID_BYTES];
};

struct name_label {
    /* The daemon's PID namespace. An engine in another one, as within a container, has names of its own. */
    __u64 namespace_device, namespace_inode;
    __u32 slot;
    __u32 spare;
    struct container_id newest; /* the hooks': the last container that they saw under this name, or all zero */
};

struct id_label {
    __u32 slot;
    __u32 was_bound;
};

_Static_assert(sizeof(struct container_name) == 8 + MAX_CONTAINER_NAME, "no holes");
_Static_assert(sizeof(struct name_label) == 24 + CONTAINER_ID_BYTES, "no holes");
