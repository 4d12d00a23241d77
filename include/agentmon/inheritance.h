/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* How the hooks convert an entry of an earlier release's map, when they need it before the daemon has got to it. */

#include <linux/types.h>

#define MAX_INHERITED_BYTES 2048
#define NO_ORIGIN 0xffff /* the byte is new, and starts as zero */

enum migrated_map {
    MIGRATED_NONE,
    MIGRATED_SOCKETS,
    MIGRATED_HELLOS,
    MIGRATED_DIALOGUES,
    MIGRATED_ADDRESSES,
    MIGRATED_COUNT,
};

struct inheritance {
    __u16 size;                         /* of today's value; 0 if that map has not changed */
    __u16 origins[MAX_INHERITED_BYTES]; /* for each byte, its offset in the earlier value */
};
