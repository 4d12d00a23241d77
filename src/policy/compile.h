#pragma once

/* Turns a policy into the entries of the kernel's rule map, for one place. */

#include "policy/policy.h"
#include "policy/tree.h"

/* The same policy, place and links give the same bytes. -EINVAL, with the first problem. */
int policy_compile(const struct policy *policy, const struct policy_place *place, struct ruleset *ret,
                   struct problem *problem);

/* Only the first `count` rules, with their links followed just as in the whole policy. */
int policy_compile_first(const struct policy *policy, size_t count, const struct policy_place *place,
                         struct ruleset *ret, struct problem *problem);

struct pod_place {
    const char *namespace, *cluster_domain;
    const int *root_fds; /* of its containers, which share one ruleset */
    size_t root_count;
};

/* A name without a dot also stands for that service in the pod's own namespace. */
int policy_compile_pod(const struct policy *policy, const struct pod_place *pod, struct ruleset *ret,
                       struct problem *problem);
