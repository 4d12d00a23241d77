#pragma once

/* /metrics, /healthz and /readyz. To keep the node from being ready, call health_set on node_health. */

#include "daemon/daemon.h"

/* Answers from a thread, since loading the programs keeps the loop from running. The node is not ready meanwhile. */
int metrics_start(struct daemon *daemon);

/* Moves to the loop, so that an answer shows that the loop turns. */
int metrics_ready(struct daemon *daemon);
