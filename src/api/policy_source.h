#pragma once

/* The policy that comes with a request. */

#include "api/requests.h"
#include "node/policy_source.h"

/* The file that came with the request, or the applied policy that it names. Answers with the error itself. */
bool request_policy(const struct request *request, struct policy_source *ret);

bool request_reject_policy(const struct request *request, const struct problem *problem);
