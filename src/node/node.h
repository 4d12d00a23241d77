#pragma once

/*
 * The core: the agents of this machine, with their tiers, their rules in the kernel, the store and the record. Events
 * and requests change `tiers`, and node_commit carries the outcome everywhere else. One event loop owns all of it.
 */

#include <systemd/sd-event.h>

#include "base/json.h"
#include "config/config.h"
#include "kernel/kernel.h"
#include "node/health.h"
#include "node/tally.h"
#include "policy/policy.h"
#include "redact/known.h"
#include "store/store.h"
#include "tiers/tiers.h"

struct node;
struct recorder;
struct replay;
struct managed_agent;

/* How a feature plugs in. Each hook may be NULL, and features are called in the order in which they were added. */
struct node_feature {
    void *context;

    /* The steps of node_commit, in their order. None may commit. */
    void (*change_tiers)(void *context); /* the last chance to change `tiers` */
    void (*react)(void *context);        /* demotions are in force, and nothing is on disk yet */
    void (*put_changes)(void *context);  /* adds to the store's transaction */
    void (*mark_stored)(void *context);  /* only if that has succeeded */

    void (*tick)(void *context); /* each second */
    void (*policy_taken)(void *context, const struct managed_agent *managed, const struct policy *policy);
    void (*slot_freed)(void *context, unsigned slot);
    /* Takes from the record what an old store lacks, and returns how many things that were. */
    unsigned (*recover)(void *context, const struct replay *replay);
    void (*state_deleted)(void *context); /* writes its files in the state directory again */
};

/* What the hooks must know of a cluster's DNS. */
struct cluster_dns {
    char *domain;
    struct endpoint *resolvers;
    size_t resolver_count;
    bool is_listed; /* `resolvers` are the config's, or the API has answered */
    bool is_own;    /* the daemon's own resolv.conf names the cluster's resolvers; the node sets this */
};

static inline bool cluster_dns_is_known(const struct cluster_dns *dns) {
    return dns->is_listed || dns->is_own;
}

void node_add_feature(struct node *node, struct node_feature feature);

/* Makes it a node of a cluster, before its agents are restored. `dns` stays the caller's. */
void node_join_cluster(struct node *node, struct cluster_dns *dns);
bool node_is_in_cluster(const struct node *node);

/* `config` stays the caller's, and must last until the next call. */
void node_set_config(struct node *node, const struct config *config);

/* Each returns a part that stays the node's. */
const struct config *node_config(const struct node *node);
sd_event *node_loop(const struct node *node);
struct kernel *node_kernel(const struct node *node);
struct store *node_store(const struct node *node);
struct recorder *node_recorder(const struct node *node);
struct tiers *node_tiers(struct node *node);
struct health *node_health(struct node *node);
struct tally *node_tally(struct node *node);
struct known_values *node_credential_values(struct node *node); /* which are masked for every agent */

/* Returns the counters of the agent's workspace. */
struct workspace_tally *node_tally_of(struct node *node, const struct agent *agent);

/* Raises an alert that concerns no agent's tier. The next commit stores and sends it. */
void node_raise_alert(struct node *node, const char *workspace, enum trigger trigger, const char *pattern,
                      const char *reason);

/* Has the loop commit within a quarter of a second. */
void node_commit_soon(struct node *node);
