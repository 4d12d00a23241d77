#pragma once

/* The routes and the credential that a drill's agents have in place of real ones. */

#include "config/credential.h"
#include "policy/policy.h"

#define DECOY_CREDENTIAL_VALUE "not-a-real-key"

/* Takes all routes from the policy. With a port, it then gets the decoy routes, which lead there on loopback. */
void drill_replace_routes(struct policy *policy, uint16_t port);

/* The decoy credential, which has expired, if that is the name. No policy or config can spell it. */
const struct credential_settings *drill_credential(const char *name);
