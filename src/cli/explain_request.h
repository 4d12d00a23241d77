#pragma once

#include "cli/command.h"
#include "policy/policy.h"

/* `policy explain FILE request 'METHOD ROUTE/PATH'`. Returns the exit code. */
int explain_request(const struct invocation *invocation, enum tier tier);
