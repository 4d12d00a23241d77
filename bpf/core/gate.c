/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Tells a pod's gate whether what follows it will be judged. Asking changes nothing, so anybody may. */

#include "agentmon/gate.h"
#include "maps.h"
#include "membership.h"

LSM_PROGRAM(task_prctl, gate_asks, int option) {
    if (option != GATE_QUESTION)
        return 0;
    const struct standing *standing = standing_of(agent_of_task_cgroup());

    if (!standing)
        return -GATE_NO_AGENT;
    if (standing->gate_closed == GATE_NO_POLICY)
        return -GATE_NO_POLICY;
    return standing->gate_closed ? -GATE_NOT_YET : -GATE_OPEN;
}
