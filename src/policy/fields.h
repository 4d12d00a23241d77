#pragma once

#include "policy/policy.h"

/*
 * Fills an empty policy from its file, key by key. Checks each value, but not how they go together.
 * Returns 0 or -EINVAL. The caller frees the policy either way.
 */
int fields_read(const char *text, size_t size, struct policy *policy, struct problem *problem);
