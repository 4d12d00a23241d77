#pragma once

/* Only for src/node, and for tests that put a node on a kernel of their own. */

#include "control/server.h"
#include "host/engines.h"
#include "host/former_resolvers.h"
#include "node/agents.h"
#include "node/health.h"
#include "node/node.h"
#include "node/own_files.h"
#include "node/recovery.h"
#include "node/tally.h"

#define MAX_FEATURES 8

struct node {
    const struct config *config;
    sd_event *loop;
    struct node_feature features[MAX_FEATURES];
    size_t feature_count;

    struct kernel *kernel;
    struct store *store;
    struct recorder *recorder;
    struct server *server; /* NULL until the node takes requests */
    struct tiers tiers;
    struct health health;
    struct tally tally;
    struct known_values credential_values;
    char *boot_id;

    struct managed_agent *agents[MAX_AGENTS]; /* by slot */
    unsigned slots_in_use;                    /* no agent has this slot or a later one */
    struct managed_agent *agents_by_pod;

    /* Each of the rest belongs to the file that it is named after. */
    struct {
        bool has_stored_raises, has_published_holds;
        char *store_error;
    } commit;
    struct {
        sd_event_source *ring, *commit, *tick;
    } loop_sources;
    struct {
        bool may_be_unused;
        uint64_t keep_until, sweep_by;
    } rules;
    struct {
        struct network_watch *watch;
        struct former_resolvers former_resolvers;
        struct cluster_dns *cluster; /* NULL on a plain host */
        uint64_t host_ruleset;       /* the last that this daemon put in force */
    } network;
    struct engine_watch *engine_watches[FOLLOWED_ENGINES];
    struct upkeep *upkeep;
    struct recovery recovery;
    struct own_files files;
    struct self_check *self_check; /* NULL until the daemon is ready */
    uint64_t count_given_files_at;
    const char *mode_fault;
};

/* Calls that hook of each feature that has it. */
#define call_features(node, hook, ...)                                                                                 \
    for (const struct node_feature *feature_ = (node)->features; feature_ < (node)->features + (node)->feature_count;  \
         feature_++)                                                                                                   \
        if (feature_->hook)                                                                                            \
    feature_->hook(feature_->context, ##__VA_ARGS__)
