#pragma once

/* What the daemon tells `run` of the places that are to be the agent's own. */

#include "base/json.h"
#include "policy/policy.h"
#include "store/store.h"

/* Adds `shared`, `copies` and `memory` to the answer to `start`. */
void own_places_tell(json_object *answer, const struct policy *policy, const struct agent_spec *spec, bool is_learning);
