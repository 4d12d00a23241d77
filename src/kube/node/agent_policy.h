#pragma once

/* An AgentPolicy of the cluster: its rules as the text of a policy file, and what a person approved. */

#include "base/json.h"
#include "tiers/tier.h"

struct agent_policy {
    char *namespace, *name, *resource_version;
    char *text, *hash; /* without the approval, so that approving changes no rule */
    enum tier approved;
    char *by, *reason; /* NULL without an approval */
    int64_t generation;
    bool has_status; /* of this generation */

    bool is_checked, is_valid;
    char *message; /* why it is not valid, else its first warning, else NULL */
};

void agent_policy_read(json_object *object, struct agent_policy *ret);
void agent_policy_release(struct agent_policy *policy);

/* Whether pods can run under it. Apart from reading, since a node uses few of a cluster's policies. */
bool agent_policy_check(struct agent_policy *policy);

/* A merge patch for its status, which applies only to the version that was checked. */
json_object *agent_policy_status(struct agent_policy *policy);

/* The text of a policy of that name which allows nothing. */
char *agent_policy_empty_text(const char *name);
