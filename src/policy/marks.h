#pragma once

#include "policy/policy.h"

/* Refuses a rule of `never`, `readOnly` or `tripwires` that would protect less than it seems to. */
int policy_check_marks(const struct policy *policy, struct problem *problem);
