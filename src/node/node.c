#include "node/node.h"

#include <assert.h>

#include "base/timer.h"
#include "node/private.h"
#include "tiers/incidents.h"

/* Repeats fold within this time. */
#define BATCH_DELAY (250 * MILLISECOND)

void node_add_feature(struct node *node, struct node_feature feature) {
    assert(node->feature_count < MAX_FEATURES);
    node->features[node->feature_count++] = feature;
}

void node_join_cluster(struct node *node, struct cluster_dns *dns) {
    node->network.cluster = dns;
}

bool node_is_in_cluster(const struct node *node) {
    return node->network.cluster != NULL;
}

void node_set_config(struct node *node, const struct config *config) {
    node->config = config;
    node->tiers.swarm_agents = config->swarm_agents;
    node->tiers.swarm_within = config->swarm_within;
}

const struct config *node_config(const struct node *node) {
    return node->config;
}

sd_event *node_loop(const struct node *node) {
    return node->loop;
}

struct kernel *node_kernel(const struct node *node) {
    return node->kernel;
}

struct store *node_store(const struct node *node) {
    return node->store;
}

struct recorder *node_recorder(const struct node *node) {
    return node->recorder;
}

struct tiers *node_tiers(struct node *node) {
    return &node->tiers;
}

struct health *node_health(struct node *node) {
    return &node->health;
}

struct tally *node_tally(struct node *node) {
    return &node->tally;
}

struct known_values *node_credential_values(struct node *node) {
    return &node->credential_values;
}

struct workspace_tally *node_tally_of(struct node *node, const struct agent *agent) {
    return tally_of(&node->tally, agent->workspace, clock_boot());
}

void node_raise_alert(struct node *node, const char *workspace, enum trigger trigger, const char *pattern,
                      const char *reason) {
    incident_without_agents(&node->tiers, workspace, trigger, pattern, reason);
}

void node_commit_soon(struct node *node) {
    if (node->loop_sources.commit && sd_event_source_get_enabled(node->loop_sources.commit, NULL) == 0)
        timer_arm(node->loop_sources.commit, BATCH_DELAY);
}
