#pragma once

/* The gateway knows no credential before it is lent, and no value of `run --env`. So the daemon masks those itself. */

#include "base/json.h"
#include "node/agents.h"

/*
 * Masks the gateway's question about a request, but nothing by which it is judged, since a mask must not change a
 * verdict. So the path stays, and its masked copy is returned, on the heap.
 */
char *mask_question(json_object *question, const struct managed_agent *managed, const struct policy *routing);
