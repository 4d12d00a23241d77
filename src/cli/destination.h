#pragma once

/* Whether this run of the program asks the host's daemon or a cluster. It is settled once, before the command runs. */

#include "cli/command.h"
#include "cluster/kubectl.h"

#define CLUSTER_OPTIONS                                                                                                \
    {.name = "kube", .help = "Ask the cluster, through kubectl"},                                                      \
        {.name = "context", .value = "NAME", .help = "Ask the cluster of this kubectl context"}, {                     \
        .name = "namespace", .letter = 'n', .value = "NAME", .help = "Ask the cluster, about this namespace only"      \
    }
#define NODE_OPTION                                                                                                    \
    { .name = "node", .value = "NAME", .help = "Ask the cluster, and read only this node's record" }

/* Logs what is wrong with the options, and returns -EINVAL. */
int destination_choose(const struct invocation *invocation);

/* NULL for the host. */
const struct kubectl *destination_cluster(void);
