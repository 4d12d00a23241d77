/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

#include <linux/types.h>

#define QUICK_WRITE_BITS 10

/* Which cgroups' writes to which open files have passed since anything last changed for any agent. */
struct quick_writes {
    __u64 changed_at; /* boot time. Whoever changes a tier, a policy or a binding sets it afterwards, to void all stamps
                       */
    __u64 stamps[1 << QUICK_WRITE_BITS];
};
