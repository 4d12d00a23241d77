#pragma once

/* Destinations that reach more than they seem to, or less. */

#include "policy/policy.h"

/* Adds a warning for each. */
void hazards_warn(struct policy *policy);

/* Whether the socket with this path or abstract name lets an agent start programs outside itself. */
bool hazard_is_control_socket(const char *name);
