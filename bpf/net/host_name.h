/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include <linux/types.h>

#include "../core/portable.h"
#include "agentmon/limits.h"

/* In lower case, without its last dot. */
struct host_name {
    __u32 length;
    __u32 odd; /* it holds a byte that no host name has, kept as `?`, and so fits no rule */
    char text[MAX_HOST_NAME + 3];
};

static __always_inline __u32 lesser(__u32 a, __u32 b) {
    return a < b ? a : b;
}

static __always_inline __u8 lower_case(__u8 byte) {
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static __always_inline void host_name_clear(struct host_name *name) {
    name->length = name->odd = 0;
}

/* Returns 0 if the name is full. */
static __always_inline int host_name_append(struct host_name *name, __u8 byte) {
    __u64 at = name->length;

    keep_bounds(at);
    if (at >= MAX_HOST_NAME)
        return 0;
    byte = lower_case(byte);
    if (!((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '-' || byte == '_' || byte == '.')) {
        name->odd = 1;
        byte = '?';
    }
    name->text[at] = byte;
    name->length = at + 1;
    return 1;
}
