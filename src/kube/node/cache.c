#include "kube/node/cache.h"

#include "base/memory.h"

static char *key_of(const struct collection *collection, json_object *object) {
    if (collection->resource == KUBE_POLICIES)
        return format("%s/%s", kube_metadata(object, "namespace") ?: "", kube_metadata(object, "name"));
    return text_copy(kube_metadata(object, collection->resource == KUBE_PODS ? "uid" : "name"));
}

static struct cache_item *find(const struct collection *collection, const char *key) {
    struct cache_item *item;

    HASH_FIND_STR(collection->items, key, item);
    return item;
}

static void forget(struct collection *collection, struct cache_item *item) {
    HASH_DEL(collection->items, item);
    if (collection->resource == KUBE_PODS)
        pod_release(&item->pod);
    else if (collection->resource == KUBE_POLICIES)
        agent_policy_release(&item->policy);
    else
        free(item->labels.policy);
    free(item->key);
    free(item);
}

void collection_remove(struct collection *collection, json_object *object) {
    cleanup(freep) char *key = key_of(collection, object);
    struct cache_item *item = find(collection, key);

    if (item)
        forget(collection, item);
}

void collection_put(struct collection *collection, json_object *object) {
    struct cache_item *item = allocate(struct cache_item);

    collection_remove(collection, object);
    item->key = key_of(collection, object);
    if (collection->resource == KUBE_PODS)
        pod_read(object, &item->pod);
    else if (collection->resource == KUBE_POLICIES)
        agent_policy_read(object, &item->policy);
    else
        item->labels = agent_labels_read(object);
    HASH_ADD_KEYPTR(hh, collection->items, item->key, strlen(item->key), item);
}

static void collection_release(struct collection *collection) {
    struct cache_item *item, *next;

    HASH_ITER (hh, collection->items, item, next)
        forget(collection, item);
}

void cache_release(struct cache *cache) {
    collection_release(&cache->pods);
    collection_release(&cache->namespaces);
    collection_release(&cache->policies);
}

const struct pod *cache_pod(const struct cache *cache, const char *uid) {
    const struct cache_item *item = find(&cache->pods, uid);

    return item ? &item->pod : NULL;
}

struct pod_plan cache_plan(struct cache *cache, const struct pod *pod) {
    const struct cache_item *namespace = find(&cache->namespaces, pod->namespace);
    bool inherits = namespace && !text_equal(pod->namespace, cache->own_namespace);
    struct agent_labels inherited = inherits ? namespace->labels : (struct agent_labels){TIER_NONE, NULL};
    struct pod_plan plan = {
        .role = ROLE_UNKNOWN,
        .requested = tier_lower(pod->labels.tier, inherited.tier),
        .granted = TIER_PRACTICE,
        .policy_name = pod->labels.policy ?: inherited.policy ?: KUBE_DEFAULT_POLICY,
    };

    if (!namespace)
        return plan;
    if (plan.requested == TIER_NONE)
        return (struct pod_plan){.role = ROLE_BYSTANDER};

    cleanup(freep) char *key = format("%s/%s", pod->namespace, plan.policy_name);
    struct cache_item *found = find(&cache->policies, key);
    if (!found && !cache->policies.is_listed)
        return plan;
    plan.role = ROLE_AGENT;
    if (!found) {
        plan.problem = format("there is no AgentPolicy '%s' in the namespace %s", plan.policy_name, pod->namespace);
    } else if (!agent_policy_check(&found->policy)) {
        plan.problem = format("the AgentPolicy '%s' is invalid: %s", plan.policy_name, found->policy.message);
    } else {
        plan.policy = &found->policy;
        plan.granted = tier_lower(plan.requested, found->policy.approved);
    }
    return plan;
}

void pod_plan_release(struct pod_plan *plan) {
    free(plan->problem);
}
