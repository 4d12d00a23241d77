#pragma once

#include "base/json.h"

#define KUBE_TAG_PREFIX "tag.agentmon.io/"

/*
 * The tags in a pod's annotations, and the trace in its containers' TRACEPARENT, as the record spells them; NULL if it
 * has none. A bad one is left out, and `ret_problem` says why the first was: no annotation keeps a pod unconfined.
 */
char *pod_tags_read(json_object *pod, char **ret_problem);
