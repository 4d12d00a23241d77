/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/* What the daemon can learn of the kernel only through a program of its own. */

#include <linux/types.h>

/* The first four are the values of the kernel's preempt_dynamic_mode. */
enum preemption {
    PREEMPTION_NONE,
    PREEMPTION_VOLUNTARY,
    PREEMPTION_FULL,
    PREEMPTION_LAZY,
    PREEMPTION_UNKNOWN,  /* it was built to preempt, or does not show its symbols */
    PREEMPTION_LEFT_OUT, /* it was built without, and so is `none` or `voluntary` for good */
};

struct preemption_survey {
    __u64 address; /* of the mode. Finding it is slow, so the daemon hands it back */
    __u32 preemption;
    __u32 unused;
};

/* Bits of what `survey_features` returns. */
#define FEATURE_FAST_OPEN (1U << 0)
#define FEATURE_CALL_DETAILS (1U << 1)
