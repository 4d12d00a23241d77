#pragma once

#include "cluster/kubectl.h"

#define NO_DAEMONS "no daemon runs in the namespace %s; if agentmon is in another, set " HOME_VARIABLE

/*
 * An array of {node, pod, ready, recording}, one for each of agentmon's pods that has a node. Only agentmon's own
 * namespace is searched: elsewhere, anybody could give a pod its label. Fails as kubectl_ask does.
 */
int daemons_list(const struct kubectl *kubectl, json_object **ret, char **ret_error);
