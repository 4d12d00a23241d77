#pragma once

/* Shows each request of a pod that waits for a person as an AgentApproval, and acts on the answer there. */

#include "daemon/daemon.h"

/* Makes and deletes the objects, one at a time, until they match what waits. */
void pod_approvals_tend(struct daemon *daemon);
void pod_approvals_stop(struct daemon *daemon);
