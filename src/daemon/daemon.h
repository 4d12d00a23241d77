#pragma once

/* Wires the modules together. Events and requests feed `tiers`; daemon_sync carries the outcome everywhere else. */

#include "config/config.h"
#include "control/server.h"
#include "daemon/own_files.h"
#include "daemon/recovery.h"
#include "host/engines.h"
#include "host/former_resolvers.h"
#include "kernel/kernel.h"
#include "metrics/health.h"
#include "metrics/http.h"
#include "metrics/tally.h"
#include "redact/known.h"
#include "store/store.h"
#include "tiers/tiers.h"

struct daemon {
    const struct config_flags *flags;
    struct config *config; /* a reload replaces it */
    char *config_error;    /* why the file was last refused, at the start or at a reload */
    uint64_t reloads, refused_reloads;
    struct network_watch *network_watch;
    struct former_resolvers former_resolvers;
    struct engine_watch *engine_watches[FOLLOWED_ENGINES];
    sd_event *loop;
    sd_event_source *ring_source, *sync_timer, *tick_timer;
    struct kernel *kernel;
    struct store *store;
    struct recorder *recorder;
    struct upkeep *upkeep;
    struct alerting *alerting;
    struct server *server;
    struct kubernetes *kubernetes;
    struct keeper *keeper;    /* NULL until an agent has had a route */
    struct transit *transits; /* by the gateway's number */
    struct revocations *revocations;
    struct secret *secrets;
    size_t secret_count;
    struct known_values credential_values;
    uint64_t doors_opened;
    struct http *http;
    struct health health;
    struct tally tally;
    struct tiers tiers;
    struct resident *residents[MAX_AGENTS]; /* by slot */
    unsigned slots_in_use;                  /* no resident has this slot or a later one */
    struct resident *residents_by_pod;
    struct recovery recovery;
    struct own_files files;
    struct self_check *self_check; /* NULL until the daemon is ready */
    bool rules_may_be_unused;
    uint64_t keep_rules_until, sweep_rules_by;
    uint64_t count_given_files_at;
    uint64_t host_ruleset; /* the last that this daemon put in force */
    bool has_stored_raises, has_published_holds;
    uint64_t note_minute, notes_in_minute; /* of those from outside */
    char *store_error;
    const char *mode_fault; /* see mode_review */
    char *boot_id;
};

/*
 * Runs until a signal stops it, and returns the exit code. Takes over the config, and `config_error`: why that is not
 * the one in the file, or NULL.
 */
int daemon_run(const struct config_flags *flags, struct config *config, char *config_error);
