/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#pragma once

/*
 * The gate asks with prctl(GATE_QUESTION), which a kernel without agentmon's hooks fails with EINVAL. The hooks answer
 * with an errno of their own. Manifests keep their gate across upgrades, so no number here ever changes.
 */

#include <linux/errno.h>

#define GATE_QUESTION 0x41474d4e /* "AGMN" */

enum gate_answer {
    GATE_OPEN = EALREADY,
    GATE_NO_AGENT = ESRCH,
    GATE_NO_POLICY = ENOPKG,
    GATE_NOT_YET = EAGAIN, /* its holds or its limits are still to come */
};
