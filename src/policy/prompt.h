#pragma once

/* A model's instructions, written from the policy that the kernel enforces. */

#include "policy/path.h"
#include "policy/policy.h"

struct prompt_setting {
    enum tier tier;
    struct policy_place place;
    bool is_learning;
};

/* Markdown. It never depends on the tripwires, which work only while they are unknown. The caller frees it. */
char *policy_prompt(const struct policy *policy, const struct prompt_setting *setting);
