#pragma once

#include "node/node.h"
#include "policy/policy.h"
#include "store/store.h"

/*
 * The `protection` of a request to start, with the daemon's own program and config added, and the files of which the
 * agent will have a copy. A new text, or NULL for a drill that brings none.
 */
char *protection_of_start(struct node *node, json_object *request, const struct policy *policy,
                          const struct agent_spec *spec, bool is_learning);
