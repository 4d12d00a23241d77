#pragma once

/* Only for src/node, and for tests that put a node on a kernel of their own. */

#include "control/server.h"
#include "host/engines.h"
#include "host/former_resolvers.h"
#include "node/agents.h"
#include "node/own_files.h"
#include "node/recovery.h"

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

/* given_files.c */
/* Frees the room of those that are no longer open, once an agent has gathered many. */
void given_files_tick(struct node *node);

/* lost_drops.c */
/* At the start, before their ends are recorded. Takes in what `run` has noted, and raises an alert for the rest. */
void lost_drops_review(struct node *node);

/* Once that is stored. */
void lost_drops_forget_notes(const struct node *node);

/* As the daemon stops. The agents end moments after it at a shutdown, so that is no cause for an alert. */
void lost_drops_note_shutdown(const struct node *node);

/* missed_starts.c */
/* Keeps it for missed_starts_tell, since at the daemon's start there is no record yet. `cgroup` may be NULL. */
void missed_start_keep(struct managed_agent *managed, uint64_t since, const char *cgroup, const char *reason);

/* The same for a cgroup in which processes still run. */
void missed_start_keep_running(struct managed_agent *managed, const char *cgroup);

void missed_starts_tell(struct node *node);

/* upkeep.c */
void upkeep_start(struct node *node);
void upkeep_free(struct upkeep *upkeep);

/* Tells the journal where the record ends. */
void upkeep_finish(struct node *node);

/* observer.c */
struct tiers_observer node_observer(struct node *node);

/* restore.c */
/*
 * Rebuilds the agents from the store, the record and the kernel, and refills whichever maps came up empty. Call
 * recovery_tell once the record is open.
 */
int node_restore(struct node *node);
