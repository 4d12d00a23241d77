#pragma once

/* What the API has said of this node's pods, of namespaces and of policies, and what follows from that for each pod. */

#include <uthash.h>

#include "kube/api/pod.h"
#include "kube/api/resources.h"
#include "kube/node/agent_policy.h"

struct cache_item {
    char *key;
    union {
        struct pod pod;
        struct agent_labels labels; /* a namespace's */
        struct agent_policy policy;
    };
    uint64_t due; /* the caller's; 0 after each change */
    UT_hash_handle hh;
};

struct collection {
    enum kube_resource resource;
    struct cache_item *items;
    bool is_listed; /* until then, that something is absent means nothing */
};

struct cache {
    struct collection pods, namespaces, policies;
    const char *own_namespace; /* agentmon's, whose labels would confine its own pods, and so count for nothing */
};

#define CACHE_EMPTY                                                                                                    \
    ((struct cache){{.resource = KUBE_PODS}, {.resource = KUBE_NAMESPACES}, {.resource = KUBE_POLICIES}, ""})

void cache_release(struct cache *cache);
void collection_put(struct collection *collection, json_object *object);
void collection_remove(struct collection *collection, json_object *object);

/* NULL if the API has not listed it. */
const struct pod *cache_pod(const struct cache *cache, const char *uid);

enum pod_role {
    ROLE_UNKNOWN, /* its namespace or the policies are yet to be heard of; `requested` is of the known labels */
    ROLE_BYSTANDER,
    ROLE_AGENT,
};

/* What a pod should be. It points into the cache. */
struct pod_plan {
    enum pod_role role;
    enum tier requested, granted;
    const char *policy_name;
    const struct agent_policy *policy; /* NULL if it is missing or not valid; the pod is then granted practice */
    char *problem;                     /* which of the two */
};

struct pod_plan cache_plan(struct cache *cache, const struct pod *pod);
void pod_plan_release(struct pod_plan *plan);
